"""What the name of a type says that it is: a person, an organization, a place or a thing."""

import regex

_WORDS = {
    "person": "per pers person persons people name surname individual human man woman child character celebrity "
    "politician president leader king queen official judge officer athlete player coach actor actress singer musician "
    "artist painter author writer poet director producer journalist scientist researcher scholar engineer inventor "
    "doctor patient teacher student founder executive ceo employee customer member speaker host guest chef driver "
    "pilot soldier priest victim suspect user 人名",
    "organization": "org organization organisation company corporation firm business brand manufacturer maker "
    "retailer bank airline team club league band group party agency institution university school publisher newspaper "
    "network website sponsor charity union",
    "place": "loc gpe fac location place country city town village state region area street address building "
    "facility landmark stadium venue park museum airport station river lake mountain island bridge",
    "thing": "misc other product event object item thing vehicle car device computer phone software app game film "
    "movie book song album show award drug medicine disease food drink animal plant material tool method date time "
    "number amount price unit language law colour color size type model title dose concept",
}
ROLE_OF_WORD = {word: role for role, words in _WORDS.items() for word in words.split()}
_WORD = regex.compile(r"\p{Lu}+(?!\p{Ll})|\p{Lu}?\p{Ll}+|\p{Lo}+")


def words_of_type(type_name: str) -> list[str]:
    return [word.lower() for word in _WORD.findall(type_name)]


def listed_role(type_name: str) -> str | None:
    """By the head word: "club" in "football club", and "drug" in "name of a drug" and "drug name"."""
    words = words_of_type(type_name)
    words = [
        word for word in words if word not in ("name", "names", "first", "last", "full", "a", "an", "the")
    ] or words
    words = words[1:] if words[:1] == ["of"] else words
    head = "".join(words[: words.index("of") if "of" in words else None][-1:])
    return ROLE_OF_WORD.get(head) or ROLE_OF_WORD.get(head.removesuffix("s"))
