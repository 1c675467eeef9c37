"""The words by which headers, and the keys of records, say what a column holds."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import product

Cells = Sequence[str]

_HEAD = "head h subject s subj source from start entity entity1 e1 name title 实体 实体1 头实体 主体 主语 名称 词条"
# These say that a row is an edge, whatever its other titles are.
_EDGE = (
    "relation rel rela predicate pred relationship relationtype relationshiptype reltype edgetype relationname "
    "edge 关系 关系类型 关系名称 谓语 谓词"
)
_RELATION = f"{_EDGE} r p property attribute attributename type 属性 属性名"
_TAIL = (
    "tail t object o obj target to end value entity2 e2 attribute attributevalue 值 属性值 实体2 尾实体 客体 宾语 取值"
)
_VAGUE = {"source", "type", "name", "title", "start", "end"}
# An edge's two titles differ by one of these pairs, as source_id and target_id do.
_PAIRS = "source:target from:to src:dst head:tail subject:object start:end 1:2 头:尾 起:终 源:目标"
_NO_ENDS = re.compile("type|label|kind|pos|offset|idx|index|span|date|time|year|类")
# Beside two ends, in order of preference.
_EDGE_TITLES = f"{_EDGE} label labele type interaction r p name value text 类型 名称".split()
_DIRECTIONS = {"directed", "undirected", "mutual", "mixed"}  # what Gephi puts under Type
_SUBJECT = re.compile(
    r"head|entity|subject|(?:\w*_|\w+ )?(?:name|title)|species|item"
    r"|实体|主体|词条|标题|物种|\w{0,3}(?:名称|名字)|[菜姓书片种品药地人]名|中文名"
)
_ID = re.compile(r"id|key|编号")
_ID_LIKE = re.compile(r"(?i:(?:.*[\W_])?(?:id|key|code))|.*[a-z](?:ID|Id)|.*(?:[编单据学工证]号|编码|代码)")
_NAME_TITLES = ("name", "名称", "名字", "title", "label", "text")
NUMBER = re.compile(r"[-+]?\d+(?:\.\d+)?")
ENDS = ("head", "relation", "tail")
# What an export says of each entity beside its key, in the columns head_name, tail_name and so on.
DETAILS = ("name", "text")
DETAIL_COLUMNS = {f"{end}_{detail}": (end, detail) for detail in DETAILS for end in ("head", "tail")}
TRIPLE_HEADER = [set(words.split()) for words in (_HEAD, _RELATION, _TAIL)]
NAMES_HEADER = [{"id", "key", "entity", "entityid", "编号"}, set(_NAME_TITLES)]


def role_columns(cells: Cells, header: Sequence[set[str]], below: Sequence[Cells] = ()) -> list[int] | None:
    """Each role's column, if the cells are such a header."""
    words = [word_of(cell) for cell in cells]
    found = [[i for i, word in enumerate(words) if word in role] for role in header]
    if len(cells) == len(header) == 3 and sum(map(bool, found)) == 2:
        # Two header words make a header, unless the row's relation is in use below it.
        rest = [i for i in range(3) if [i] not in found]
        if len(rest) == 1 and cells[1] not in column(below, 1):
            found = [columns or rest for columns in found]
    # A word may fit two roles, and a role two columns, as `source` beside `head`. The more exact words win.
    choices = [list(columns) for columns in product(*found) if len(set(columns)) == len(header)]
    return min(choices, key=lambda columns: sum(words[i] in _VAGUE for i in columns), default=None)


def triple_columns(titles: Cells, below: Sequence[Cells], is_edge: bool = False) -> list[int] | None:
    """Of the head, relation and tail. `is_edge` if the rows are known to be edges, so that weaker words will do."""
    found, ends = role_columns(titles, TRIPLE_HEADER, below), end_columns(titles)
    if found and is_stated([titles[i] for i in found]):
        return found
    # Beside a name that tells the rows apart, from and to are more often dates.
    is_period = ends and word_of(titles[ends[0]]) == "from" and any(is_key(below, i) for i in name_columns(titles))
    if ends and (is_edge or edge_column(titles) is not None or (is_bare_pair(titles, ends) and not is_period)):
        relation = relation_column(titles, below, ends)
        return None if relation is None else [ends[0], relation, ends[1]]
    if not found and len(titles) == 3 and edge_column(titles) == 1:
        # 关系 is also an ordinary relation, as in 张三, 关系, 朋友.
        is_new = not {cell for row in below for cell in row} & set(titles)
        repeats = 2 * len(set(column(below, 1))) <= len(below)
        return [0, 1, 2] if is_new and (titles[1].isascii() or repeats) else None
    return found


def is_stated(titles: Cells) -> bool:
    """Whether the titles of a head, a relation and a tail leave no doubt."""
    return all(word_of(x) in words - _VAGUE for x, words in zip(titles, TRIPLE_HEADER, strict=True))


def end_columns(titles: Cells) -> list[int] | None:
    """Of an edge's two ends, if one pair of titles stands out."""
    pairs = paired_columns(titles)
    bare = [pair for pair in pairs if is_bare_pair(titles, pair)]
    return (bare or pairs)[0] if bare or len(pairs) == 1 else None


def paired_columns(titles: Cells) -> list[list[int]]:
    places = {word_of(title): i for i, title in enumerate(titles)}
    return [
        [i, places[other]]
        for start, end in (pair.split(":") for pair in _PAIRS.split())
        for word, i in places.items()
        if start in word and (other := word.replace(start, end, 1)) in places and not _NO_ENDS.search(word)
    ]


def is_bare_pair(titles: Cells, ends: Sequence[int]) -> bool:
    return word_of(titles[ends[0]]) in ("source", "sourceid", "from", "src", "head", "subject")


def edge_column(titles: Cells) -> int | None:
    return next((i for i, title in enumerate(titles) if word_of(title) in _EDGE.split()), None)


def relation_column(titles: Cells, below: Sequence[Cells], ends: Sequence[int]) -> int | None:
    found = (i for i in _titled(titles, _EDGE_TITLES) if i not in ends)
    return next((i for i in found if i == edge_column(titles) or holds_words(below, i)), None)


def holds_words(rows: Iterable[Cells], i: int) -> bool:
    """Unlike an edge's weight or direction."""
    return not all(NUMBER.fullmatch(value) or value.casefold() in _DIRECTIONS for value in column(rows, i))


def may_be_attributes(cells: Cells, columns: Sequence[int]) -> bool:
    """As in name, type, colour: a triple's header by its words, which a wide table could have too."""
    head, relation, tail = (word_of(cells[i]) for i in columns)
    return (
        relation == "type" and head in _VAGUE and tail != "target" and (len(cells) > 3 or tail not in TRIPLE_HEADER[2])
    )


def subject_column(cells: Cells) -> int | None:
    """In a wide table's header: a name, or else an id."""
    return next(iter(name_columns(cells) or [i for i, x in enumerate(cells) if _ID.fullmatch(x.casefold())]), None)


def name_columns(cells: Cells) -> list[int]:
    return [i for i, cell in enumerate(cells) if _SUBJECT.fullmatch(cell.casefold())]


def is_id(title: str) -> bool:
    return bool(_ID_LIKE.fullmatch(title))


@lru_cache(1000)
def name_titles(titles: tuple[str, ...]) -> list[str]:
    """Those of a node's properties that could be its name, the best first."""
    return [titles[i] for i in _titled(titles, _NAME_TITLES)]


def column(rows: Iterable[Cells], i: int) -> list[str]:
    """Its filled cells."""
    return [row[i] for row in rows if i < len(row) and row[i]]


def is_key(rows: Iterable[Cells], i: int) -> bool:
    return len(set(values := column(rows, i))) >= 0.9 * len(values)


def is_new(cells: Cells, below: Sequence[Cells]) -> bool:
    return not any(cell in column(below, i) for i, cell in enumerate(cells))


@lru_cache(10_000)
def word_of(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())


def _titled(titles: Cells, words: Sequence[str]) -> list[int]:
    found = [(words.index(word), i) for i, word in enumerate(map(word_of, titles)) if word in words]
    return [i for _, i in sorted(found)]
