from urllib.parse import unquote, urlsplit

from tests.docs.pages import anchors, each_page, links


def broken_links(page):
    for link in links(page):
        url = urlsplit(link)
        if not (url.scheme or url.netloc):
            target = (page.parent / unquote(url.path)).resolve() if url.path else page
            named = url.fragment and target.suffix == ".md"
            if not target.exists() or (named and unquote(url.fragment) not in anchors(target)):
                yield link


@each_page
def test_relative_links_resolve(page):
    assert list(broken_links(page)) == []


def test_a_missing_page_heading_or_image_is_found(tmp_path):
    page = tmp_path / "a.md"
    good = "# A `b`, c\n\n[1](a.md#a-b-c) [2](#a-b-c) [3](https://example.com/x) `[4](x.md)`"
    page.write_text(f"{good} [5](b.md) [6](a.md#b) ![7](c.png)")
    assert list(broken_links(page)) == ["b.md", "a.md#b", "c.png"]
