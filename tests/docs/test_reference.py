from scripts import docs


def test_the_generated_pages_are_current():
    made = docs.pages()
    on_disk = {path: path.read_text("utf-8") for path in docs.DOCS.glob("tools/*.md")}
    on_disk[docs.DOCS / "cli.md"] = (docs.DOCS / "cli.md").read_text("utf-8")
    stale = sorted(p.name for p in made.keys() | on_disk.keys() if made.get(p) != on_disk.get(p))
    assert not stale, "Run: python scripts/docs.py"


def test_a_description_stays_text_in_a_table():
    cell = docs.prose("a|b <i> *c* [d]\nand `<e>*`")
    assert docs.table(["x"], [[cell]]).endswith(r"| a\|b &lt;i> \*c\* \[d] and `<e>*` |")
