"""`hub_find`: one search of every connector."""

import asyncio
import re
import time
from collections import Counter
from collections.abc import Collection, Sequence

from hub.across import related, rows
from hub.across.inquiry import Found, Inquiry
from hub.across.references import LinkReader, same
from hub.base.errors import InvalidInput
from hub.base.json import Json
from hub.catalog.words import spaced, stem
from hub.sdk import Lookups, Row, Search, Source, parse_time

MAX_QUERY_LENGTH = 200
"""Services refuse searches of not much more."""
MAX_FOLLOWED = 5
"""Of the things in one service that the hits link to."""
ENOUGH_HITS = 5
"""With so many that have the words themselves, those that only have longer words are left out."""
MAX_NAMED = 8
"""Of those longer words, in the note."""
MAX_WORD_LENGTH = 30
_SIGNED = re.compile(r"^[#@$<]|[+#%>]$|\w&\w")

# What each sign of a good match is worth.
IN_TITLE = 2.0
IN_TEXT = 1.5
AS_A_PHRASE = 1.0
FIRST_AT_ITS_SERVICE = 0.6
RECENT = 0.5
HALF_LIFE = 30 * 86400


async def find(inquiry: Inquiry, query: str, since: str | None, within: Collection[str]) -> Json:
    """The rows that match, best first."""
    search = Search(_terms_of(query), parse_time(since, time.time()) if since else None)
    names, references = inquiry.choose(within), LinkReader(inquiry)
    asking = inquiry.ask(names, lambda source: source.find(search))
    hits, _ = await asyncio.gather(asking, references.locate(names))
    hits = _ranked(hits, search)
    linked = [*dict.fromkeys(each for hit in hits for each in references.made_by(hit))]

    def follow(source: Source) -> Lookups:
        its = [each.reference for each in linked if each.connector == source.ctx.name]
        return source.find_within(search, its[:MAX_FOLLOWED]) if its else {}

    within_linked, named = await asyncio.gather(
        inquiry.ask(names, follow, first=False), _named(inquiry, references, names, search, hits)
    )
    hits = [*_ranked(named, search), *_ranked([*hits, *within_linked], search)]
    hits = _whole_words(inquiry, rows.merged(hits, references), search)
    return [
        rows.shown(found, group=group, around=search.terms)
        for found, group in rows.grouped(hits, references)
    ]


async def _named(
    inquiry: Inquiry,
    references: LinkReader,
    names: Collection[str],
    search: Search,
    hits: Sequence[Found],
) -> list[Found]:
    """The thing that the whole query is a reference to. A search may give only its mentions."""
    meant = [each for each in references.parse(" ".join(search.terms)) if each.connector in names]
    if found := [hit for hit in hits if any(same(references.of(hit), each) for each in meant)]:
        return found
    reading = (related.describe(inquiry, each.connector, [each.reference]) for each in meant)
    answers = (answer for some in await asyncio.gather(*reading) for answer in some)
    return inquiry.record(answer for answer in answers if not related.lacks_it(answer))


def _terms_of(query: str) -> list[str]:
    if len(query) > MAX_QUERY_LENGTH:
        raise InvalidInput(
            f"The query is longer than {MAX_QUERY_LENGTH} characters.", hint="Give a few words."
        )
    pieces = re.findall(r'["“]([^"“”]*)["”]|([^\s"“”]+)', query)
    terms = [
        " ".join((phrase or word.strip(",;?!*").rstrip(".:")).split()) for phrase, word in pieces
    ]
    if not (terms := [term for term in dict.fromkeys(terms) if re.search(r"\w", term)]):
        raise InvalidInput("The query has no words.", hint="Give the words to look for.")
    return terms


def _ranked(hits: Sequence[Found], search: Search) -> list[Found]:
    wanted, now = _stems(" ".join(search.terms)), time.time()
    phrase = " ".join(search.terms).casefold()

    def score(found: Found) -> float:
        row = found.row
        title, text = _stems(row.title), _stems(row.all_text)
        age = max(0, now - rows.seconds_of(row))
        shares = IN_TITLE * len(wanted & title) + IN_TEXT * len(wanted & (title | text))
        return float(
            shares / (len(wanted) or 1)
            + AS_A_PHRASE * (phrase in f"{row.title}\n{row.all_text}".casefold())
            + FIRST_AT_ITS_SERVICE / (1 + found.rank)
            + RECENT * 0.5 ** (age / HALF_LIFE)
        )

    # Some services can only search by the day. A row with no time, such as code, stays.
    recent = (hit for hit in hits if not 0 < rows.seconds_of(hit.row) < (search.since or 0))
    fitting = (hit for hit in recent if all(_has_signs(hit.row, term) for term in search.terms))
    return sorted(fitting, key=score, reverse=True)


def _has_signs(row: Row, term: str) -> bool:
    """Services drop the signs of `C++` and `#eng`, and then find every `c` and `eng`."""
    if row.kind == "result" or not _SIGNED.search(term):  # A `ToolSource` has not the whole text.
        return True
    start, end = r"(?<![a-z0-9])" * term[0].isalnum(), r"(?![a-z0-9])" * term[-1].isalnum()
    text = " ".join(f"{row.title} {row.all_text}".split())
    return bool(re.search(start + re.escape(term) + end, text, re.IGNORECASE))


def _whole_words(inquiry: Inquiry, hits: list[Found], search: Search) -> list[Found]:
    """Some services find `tax` in `syntax`. The note gives the words that bring such rows back."""
    longer = [
        [word for term in search.terms for word in _only_within(term, hit.row)] for hit in hits
    ]
    whole = [hit for hit, words in zip(hits, longer, strict=True) if not words]
    if not ENOUGH_HITS <= len(whole) < len(hits):
        return hits
    counts = Counter(word for words in longer for word in words)
    named = ", ".join(word for word, _ in counts.most_common(MAX_NAMED))
    inquiry.note(
        f"Left out, since they have only a longer word: {len(hits) - len(whole)}."
        f" Search for it to see them: {named}{', …' * (len(counts) > MAX_NAMED)}."
    )
    return whole


def _only_within(term: str, row: Row) -> list[str]:
    """A row's words that hold a term, unless it also has some form of the term itself."""
    if not (term.isascii() and term.isalpha()):  # Not every script marks where a word ends.
        return []
    text, term = f"{row.title}\n{row.all_text}", term.lower()
    words = " ".join(dict.fromkeys(re.findall("[A-Za-z]+", text)))
    holding = [word[:MAX_WORD_LENGTH] for word in words.lower().split() if term in word]
    # `salesTax` has the word `tax`, and `GitHub` has both `hub` and `github`.
    is_whole = holding and stem(term) in _stems(f"{words} {words.lower()}")
    return [] if is_whole else [*dict.fromkeys(holding)]


def _stems(text: str) -> set[str]:
    return {stem(word) for word in re.findall(r"[^\W_]+", spaced(text).casefold())}
