"""Token counts by OpenAI's o200k encoding. Anything but a string is counted as compact JSON.

assert count(await hub.tools()) < 1800
before, after = counts(payload, result.text)       # one process for several texts
"""

import subprocess

from hub.base import json
from tests.support import downloads

_SCRIPT = """
const { countTokens } = require("gpt-tokenizer/encoding/o200k_base");
const texts = JSON.parse(require("node:fs").readFileSync(0, "utf8"));
const plain = { disallowedSpecial: new Set() };
console.log(JSON.stringify(texts.map((text) => countTokens(text, plain))));
"""


def counts(*values):
    texts = [value if isinstance(value, str) else json.dumps(value) for value in values]
    printed = subprocess.check_output(
        [downloads.NODE, "-e", _SCRIPT],
        input=json.encode(texts),
        cwd=downloads.package("gpt-tokenizer"),
    )
    return json.loads(printed)


def count(value):
    return counts(value)[0]
