"""The kinds of column in schemas/sources.yaml. Each takes trimmed strings, and gives null for a bad one."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

TRUE = pa.array(["true", "t", "yes", "y", "1", "1.0"])
FALSE = pa.array(["false", "f", "no", "n", "0", "0.0"])
GROUPED = r"^\d{1,3}(?:[,'_\pZ]\d{3})+(?:\.00?)?$|^\d{1,3}(?:\.\d{3}){2,}$"
DISPLAY_NAME = r'(?:"[^"]*"|[^;<>@"])*<([^<>]*)>'


def trimmed(texts: pa.Array) -> pa.Array:
    """Null where nothing is left."""
    texts = pc.utf8_trim_whitespace(texts)
    empty = pc.equal(pc.binary_length(texts), 0)
    return pc.if_else(empty, None, texts) if empty.true_count else texts


def _only(texts: pa.Array, pattern: str) -> pa.Array:
    return pc.if_else(pc.match_substring_regex(texts, pattern), texts, None)


def words(texts: pa.Array) -> pa.Array:
    """Names that look the same become the same."""
    return pc.replace_substring_regex(pc.utf8_normalize(texts, "NFKC"), r"\s+", " ")


def upper(texts: pa.Array) -> pa.Array:
    texts = words(texts)
    if not pc.string_is_ascii(texts).false_count:
        return pc.ascii_upper(texts)
    # Arrow's upper case differs from Python's and Spark's, for whom ß becomes SS.
    return pa.array([text and text.upper() for text in texts.to_pylist()], pa.string())


def user(texts: pa.Array) -> pa.Array:
    return trimmed(upper(pc.replace_substring_regex(texts, r"^.*[/\\]", "")))


def site(urls: pa.Array) -> pa.Array:
    """A URL up to its path. Few of those differ, so `host` has little left to do."""
    return pc.struct_field(pc.extract_regex(urls, r"^(?P<site>[^/]*(?:/(?:/[^/]*)?)?)"), "site")


def host(sites: pa.Array) -> pa.Array:
    pattern = r"^(?:(?:[a-z][a-z0-9+.-]*:)?//)?(?:[^/\\?#]*@)?(?P<host>\[[^\]]*\]|[^/\\:?#]*)"
    hosts = pc.struct_field(pc.extract_regex(pc.utf8_lower(sites), pattern), "host")
    return trimmed(pc.utf8_rtrim(hosts, "."))


def addresses(texts: pa.Array) -> pa.ListArray:
    texts = pc.utf8_lower(texts.fill_null(""))
    if pc.match_substring(texts, "<").true_count:
        texts = pc.replace_substring_regex(texts, DISPLAY_NAME, r";\1;")
    lists = pc.split_pattern(pc.replace_substring(texts, ",", ";"), ";")
    items = trimmed(lists.flatten())
    kept = np.concatenate([[0], np.cumsum(items.is_valid().to_numpy(zero_copy_only=False))])
    return pa.ListArray.from_arrays(kept[lists.offsets.to_numpy()].astype(np.int32), items.drop_null())


def address(texts: pa.Array) -> pa.Array:
    return trimmed(pc.replace_substring_regex(pc.utf8_lower(texts), r"^.*<([^<>]*)>$", r"\1"))


def flag(texts: pa.Array) -> pa.Array:
    lower = pc.ascii_lower(texts)
    return pc.if_else(pc.is_in(lower, TRUE), True, pc.if_else(pc.is_in(lower, FALSE), False, None))


def integer(texts: pa.Array) -> pa.Array:
    """1.000 and 1.234 could each be either of two numbers, so they are neither."""
    texts = pc.utf8_normalize(texts, "NFKC")
    bare = pc.replace_substring_regex(texts, r"\.00?$|\D", "")
    texts = pc.if_else(pc.match_substring_regex(texts, GROUPED), bare, texts)
    numbers = number(pc.if_else(pc.match_substring_regex(texts, r"^\d{1,3}\.000$"), None, texts))
    whole = pc.and_(pc.equal(pc.abs(pc.floor(numbers)), numbers), pc.less(numbers, 2.0**53))
    return pc.if_else(whole, numbers, None).cast(pa.int64())


def number(texts: pa.Array) -> pa.Array:
    texts = pc.utf8_normalize(texts, "NFKC")
    pointed = pc.replace_substring_regex(texts, r"^\+?(-?\d+),(\d{1,2}|\d{4,})$", r"\1.\2")
    return _only(pointed, r"^[+-]?(?:\d{1,18}\.?\d*|\.\d+)(?:[eE][+-]?\d\d?)?$").cast(pa.float64())


def count(texts: pa.Array) -> pa.Array:
    """A number of things, or the things themselves with semicolons between."""
    listed = pc.count_substring_regex(texts, r"[^;\s][^;]*").cast(pa.int64())
    counts = pc.if_else(pc.match_substring_regex(texts, r"^[\d\s.,+-]+$"), integer(texts), listed)
    return pc.if_else(pc.less(counts, 2**31), counts, None).cast(pa.int32())
