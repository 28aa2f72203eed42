"""Corpora of tokens and spans whose types are not the four built-in ones, or not all four."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import accumulate
from pathlib import Path

import datasets

from ..text_files import read_json_lines
from .builder import CorpusBuilder
from .rows import MARKED_FEATURES, Row, text_row, word_row

THREE = ("PER", "LOC", "ORG")
ZERO_SHOT = (
    *(f"crossner_{domain}" for domain in ("ai", "literature", "music", "politics", "science")),
    *("mit_movie", "mit_restaurant"),
)


def _mapping(**names: str) -> dict[str, str]:
    return {theirs: ours for ours, listed in names.items() for theirs in listed.split()}


@dataclass(frozen=True)
class Scheme:
    folder: str
    types: Mapping[str, str] | None = None  # their names to ours; the rest are no entities
    marks: tuple[str, ...] | None = None  # the types that it marks, if not all
    spaced: bool = True  # whether spaces stand between its tokens
    all_for_training: bool = False  # it has no train file, and each file marks only the types that it holds


SCHEMES = {
    "btc": Scheme("social/btc", marks=THREE),
    "tweebank_ner": Scheme("social/tweebank_ner"),
    "tweets_unlabelled": Scheme("social/tweets_unlabelled"),
    "conll2002_es": Scheme("languages/conll2002_es"),
    "conll2002_nl": Scheme("languages/conll2002_nl"),
    "uner_pt": Scheme("languages/uner_pt_bosque", marks=THREE),
    "uner_zh": Scheme("languages/uner_zh_gsdsimp", marks=THREE, spaced=False),
    "weibo_zh": Scheme(
        "languages/weibo_zh", _mapping(PER="PER.NAM", LOC="GPE.NAM LOC.NAM", ORG="ORG.NAM"), THREE, spaced=False
    ),
    "stockmark_ja": Scheme(
        "languages/stockmark_ja",
        _mapping(PER="人名", LOC="地名 施設名", ORG="法人名 政治的組織名 その他の組織名", MISC="製品名 イベント名"),
        spaced=False,
    ),
    "klp_ko": Scheme("languages/klp2016_ko", _mapping(PER="PS", LOC="LC", ORG="OG"), THREE, spaced=False),
    "aqmar_ar": Scheme("languages/aqmar_ar", _mapping(PER="PER", LOC="LOC", ORG="ORG", MISC="MIS")),
    "multiconer_hi": Scheme(
        "languages/multiconer2_hi",
        _mapping(
            PER="Artist Athlete Cleric OtherPER Politician Scientist SportsManager",
            LOC="Facility HumanSettlement OtherLOC Station",
            ORG="AerospaceManufacturer CarManufacturer MusicalGRP ORG PrivateCorp PublicCorp SportsGRP",
        ),
        THREE,
    ),
    **{f"wikineural_{code}": Scheme(f"languages/wikineural_{code}") for code in ("de", "fr", "it", "pl", "ru")},
    "pilener": Scheme("open_types/pilener_391"),
    "pilener_partial": Scheme("open_types/pilener_partial"),
    "fewnerd": Scheme("open_types/fewnerd_inter", all_for_training=True),
    "multiconer_en": Scheme("open_types/multiconer2_en"),
    "fmnerg": Scheme("open_types/fmnerg"),
    "wfb": Scheme("open_types/wfb_1k"),
    **{name: Scheme(f"zero_shot/{name}") for name in ZERO_SHOT},
}


class TokenBuilder(CorpusBuilder):
    FEATURES = MARKED_FEATURES

    @property
    def scheme(self) -> Scheme:
        return SCHEMES[self.config.scheme]

    def _split_generators(self, dl_manager: object) -> list[datasets.SplitGenerator]:
        if self.scheme.all_for_training:
            return [datasets.SplitGenerator("train", gen_kwargs={"path": self.folder})]
        return super()._split_generators(dl_manager)

    def read(self, path: Path) -> Iterator[Row]:
        if path.is_file():
            yield from self._read_file(path)
            return
        for file in self.split_files().values():
            rows = list(self._read_file(file))
            marked = sorted({entity["type"] for row in rows for entity in row["entities"]})
            yield from (row | {"marked_types": marked} for row in rows)

    def _read_file(self, path: Path) -> Iterator[Row]:
        scheme = self.scheme
        for number, record in read_json_lines(path):
            source, tokens = f"{path.name}, line {number}", record.get("tokens")
            if tokens is None:
                yield text_row(source, record["text"], []) | {"marked_types": None}
                continue
            spans = [
                (item["start"], item["end"], item["type"] if scheme.types is None else scheme.types[item["type"]])
                for item in record["entities"]
                if scheme.types is None or item["type"] in scheme.types
                # BTC marks an @ as an entity of its own, or as part of the name.
                if tokens[item["start"] : item["end"]] != ["@"]
            ]
            spans = [(start + (tokens[start] == "@"), end, name) for start, end, name in spans]
            if scheme.spaced:
                row = word_row(source, tokens, spans)
            else:
                at = [0, *accumulate(map(len, tokens))]
                row = text_row(source, "".join(tokens), [(at[start], at[end], name) for start, end, name in spans])
            marked = record.get("types_asked", scheme.marks)
            yield row | {"id": record.get("image_id", source), "marked_types": marked and list(marked)}
