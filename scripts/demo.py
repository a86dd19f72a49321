"""Install nikhub into .venv and take the tour. Needs only Python 3.11 or later."""

from environment import ROOT, prepare, require

if __name__ == "__main__":
    programs = prepare(ROOT / ".venv", for_tests=False)
    require(programs / "nikhub", "demo")
    print(f"\nThat nikhub is in {programs}.")
