"""Tab completion, in the shells themselves where they are installed."""

import os
import shutil
import subprocess

import pytest

# Each prints what the shell would offer for the line in $LINE. zsh's editor needs a terminal,
# so its two functions that take the offers are replaced.
PRESS_TAB = {
    "bash": 'eval "$(nikhub completion bash)"; COMP_WORDS=($LINE);'
    " COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); _nikhub_completion nikhub;"
    ' printf "%s\\n" "${COMPREPLY[@]}"',
    "zsh": 'compdef() { :; }; eval "$(nikhub completion zsh)";'
    " compadd() { print -l $completions; }; _describe() { print -l ${(P)3} | cut -d: -f1; };"
    " words=(${=LINE}); CURRENT=$#words; _nikhub_completion",
    "fish": 'nikhub completion fish | source; complete -C "$LINE" | cut -f1',
}


@pytest.fixture
def offers(nikhub, upstream):
    entry = {"type": "github", "baseUrl": upstream.url, "token": "ghp_a_made_up_token"}
    flow = {"steps": [{"tool": "work_github_list_repos"}]}
    nikhub.configure({"work": entry}, workflows={"weekly": flow})
    path = f"{nikhub.program.parent}{os.pathsep}{os.environ['PATH']}"

    def press_tab(line, shell="bash"):
        if not shutil.which(shell):
            pytest.skip(f"{shell} is not installed")
        done = subprocess.run(
            [shell, "-c", PRESS_TAB[shell]],
            env=nikhub.environ | {"PATH": path, "LINE": f"nikhub {line}"},
            cwd=nikhub.cwd,
            capture_output=True,
            text=True,
            check=False,
        )
        assert not done.stderr and not upstream.connections
        return done.stdout.split()

    return press_tab


@pytest.mark.parametrize("shell", PRESS_TAB)
def test_each_shell_completes_commands_tools_and_connectors(offers, shell):
    assert offers("conn", shell) == ["connectors"]
    assert offers("call work_github_merge_p", shell) == ["work_github_merge_pull_request"]
    assert offers("connectors auth w", shell) == ["work"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("call --dry", "--dry-run"),
        ("connectors add x --type fig", "figma"),
        ("run wee", "weekly"),
        ("setup cur", "cursor"),
        ("--sandbox doctor li", "linear"),
    ],
)
def test_other_names_are_completed(offers, line, expected):
    assert offers(line) == [expected]


def test_a_broken_config_offers_nothing(offers, nikhub):
    nikhub.configure({}).write_text("{")
    assert offers("call w") == []
