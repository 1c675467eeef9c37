"""The words by which headers name a head, a relation and a tail."""

import re
from collections.abc import Sequence
from itertools import product

_HEAD = "head h subject s subj source from start entity entity1 e1 name title 实体 实体1 头实体 主体 主语 名称 词条"
_RELATION = (
    "relation r rel predicate p pred relationship property attribute attributename type 关系 属性 属性名 谓语 谓词"
)
_TAIL = (
    "tail t object o obj target to end value entity2 e2 attribute attributevalue 值 属性值 实体2 尾实体 客体 宾语 取值"
)
_VAGUE = {"source", "type", "name", "title", "start", "end"}
_SUBJECT = re.compile(
    r"head|entity|subject|(?:\w*_|\w+ )?(?:name|title)|species|item"
    r"|实体|主体|词条|标题|物种|\w{0,3}(?:名称|名字)|[菜姓书片种品药地人]名|中文名"
)
_ID = re.compile(r"id|key|编号")
ENDS = ("head", "relation", "tail")
# What an export says of each entity beside its key, in the columns head_name, tail_name and so on.
DETAILS = ("name",)
DETAIL_COLUMNS = {f"{end}_{detail}": (end, detail) for detail in DETAILS for end in ("head", "tail")}
TRIPLE_HEADER = [set(words.split()) for words in (_HEAD, _RELATION, _TAIL)]
NAMES_HEADER = [{"id", "key", "entity", "entityid", "编号"}, {"name", "label", "title", "text", "名称", "名字"}]


def role_columns(
    cells: Sequence[str], header: Sequence[set[str]], below: Sequence[Sequence[str]] = ()
) -> list[int] | None:
    """Each role's column, if the cells are such a header."""
    words = [_word(cell) for cell in cells]
    found = [[i for i, word in enumerate(words) if word in role] for role in header]
    if len(cells) == len(header) == 3 and sum(map(bool, found)) == 2:
        # Two header words make a header, unless the row's relation is in use below it.
        rest = [i for i in range(3) if [i] not in found]
        if len(rest) == 1 and not any(row[1] == cells[1] for row in below):
            found = [columns or rest for columns in found]
    # A word may fit two roles, and a role two columns, as `source` beside `head`. The more exact words win.
    choices = [list(columns) for columns in product(*found) if len(set(columns)) == len(header)]
    return min(choices, key=lambda columns: sum(words[i] in _VAGUE for i in columns), default=None)


def may_be_attributes(cells: Sequence[str], columns: Sequence[int]) -> bool:
    """As in name, type, colour: a triple's header by its words, which a wide table could have too."""
    named_tail = _word(cells[columns[2]]) in TRIPLE_HEADER[2]
    return (
        _word(cells[columns[1]]) == "type" and _word(cells[columns[0]]) in _VAGUE and (len(cells) > 3 or not named_tail)
    )


def subject_column(cells: Sequence[str]) -> int | None:
    """In a wide table's header: a name, or else an id."""
    for words in (_SUBJECT, _ID):
        for i, cell in enumerate(cells):
            if words.fullmatch(cell.casefold()):
                return i
    return None


def _word(cell: str) -> str:
    return re.sub(r"[\W_]", "", cell.casefold())
