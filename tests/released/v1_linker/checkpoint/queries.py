"""What the reader is asked, and what the grounder looks for, for each corpus's types."""

from .base_classes import check_choice

QUERY_STYLES = ("annotation", "keyword", "template", "wikipedia")

# Jia et al. print the first three of these, and the Wikipedia query for locations; the rest are ours.
TWITTER = {
    "PER": "Person: People's name and fictional character.",
    "LOC": "Location: Country, city, town, continent by geographical location.",
    "ORG": "Organization: Include company, government party, school government, and news organization.",
    "MISC": "Other: Named event, product, film, song or award.",
}
WIKIPEDIA = {
    "PER": "A person is an individual human being",
    "LOC": "Location is used to denote a region (point, line, or area) on Earth's surface or elsewhere",
    "ORG": "An organization is a body of people with a shared purpose",
    "MISC": "Other is a named thing of any remaining kind",
}
CONLL = {
    "PER": "Person: name of a human",
    "LOC": "Location: name of a country, town or other place",
    "ORG": "Organization: name of a firm, team or agency",
    "MISC": "Miscellaneous: nationality, language, event or title",
}
GENIA = {
    "DNA": "DNA: gene, promoter or binding site",
    "RNA": "RNA: transcript such as mRNA",
    "protein": "Protein: enzyme, receptor or transcription factor",
    "cell_line": "Cell line: cells grown in culture",
    "cell_type": "Cell type: kind of cell found in the body",
}
ACE = {
    "PER": "Person: any mention of people",
    "ORG": "Organization: firm, agency or team",
    "GPE": "Political area: nation, province or town",
    "LOC": "Location: land, water or region with no government",
    "FAC": "Facility: building, road or other construction",
    "VEH": "Vehicle: means of transport",
    "WEA": "Weapon: thing used to attack",
}
QUERY_SETS = {
    **dict.fromkeys(("twitter2015", "twitter2017", "twitter_gmner"), TWITTER),
    **dict.fromkeys(("ace2004", "ace2005"), ACE),
    "conll2003": CONLL,
    "genia": GENIA,
}
USUAL_NAMES = {"PER": "person", "LOC": "location", "ORG": "organization", "MISC": "other name"}  # for an open model
VISUAL_PROMPTS = {
    "PER": "a person",
    "LOC": "a building",
    "ORG": "a logo",
    "MISC": "a poster or product",
    "GPE": "a flag",
    "FAC": "a building",
    "VEH": "a vehicle",
    "WEA": "a weapon",
}


def plain_name(name: str) -> str:
    return name.replace("_", " ").replace("-", " ").lower()


def default_query(name: str, corpus: str, style: str = "annotation") -> str:
    """The corpus's own query for a type, or else one made from the type's name."""
    check_choice("query_style", style, QUERY_STYLES)
    annotation = QUERY_SETS.get(corpus, {}).get(name) or TWITTER.get(name) or plain_name(name).capitalize()
    keyword = annotation.partition(":")[0]
    if style == "wikipedia":
        if name not in WIKIPEDIA:
            raise ValueError(f"query_style wikipedia covers {', '.join(WIKIPEDIA)}; give the query for {name}")
        return WIKIPEDIA[name]
    return {"annotation": annotation, "keyword": keyword, "template": f"Please find {keyword.lower()}"}[style]


def default_visual_prompt(name: str) -> str:
    return VISUAL_PROMPTS.get(name, f"a photo of {plain_name(name)}")
