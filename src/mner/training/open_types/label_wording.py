"""The corpora's type names as users would word them, and which broader label each implies."""

import random
from collections.abc import Iterable

from ...data.corpora.topic_sheets import topics_in
from ...processing.labels import label_query

# A corpus's name for a type: its wordings, the usual one first, and after < the broader label.
WORDINGS = {
    "PER": "person, people, name of a person, human",
    "LOC": "location, place, geographic location",
    "ORG": "organization, organisation, organization or company",
    "person-other": "person, individual",
    "person-scholar": "scholar, academic, researcher < person",
    "person-athlete": "athlete, sportsperson, player < person",
    "person-actor": "actor, performer, actor or actress < person",
    "other-chemicalthing": "chemical, chemical substance, compound < substance",
    "other-currency": "currency, currency unit",
    "other-livingthing": "living thing, organism, species",
    "other-medical": "medical term, medicine or treatment",
    "other-educationaldegree": "academic degree, degree, qualification",
    "building-other": "building, facility < location",
    "building-library": "library < building",
    "building-hospital": "hospital, clinic < building",
    "building-theater": "theater, theatre, playhouse < building",
    "organization-religion": "religion, religious group, faith",
    "organization-showorganization": "band, performing group, ensemble < organization",
    "organization-government/governmentagency": "government agency, government body, public authority < organization",
    "organization-politicalparty": "political party, party < organization",
    "event-other": "event, named event",
    "event-sportsevent": "sports event, tournament, competition < event",
    "event-election": "election, vote < event",
    "product-game": "game, video game < product",
    "product-train": "train, locomotive < vehicle",
    "product-car": "car, car model, automobile < vehicle",
    "product-weapon": "weapon, armament < product",
    "location-park": "park, nature reserve < location",
    "location-other": "region, area, place < location",
    "location-bodiesofwater": "body of water, river or lake < location",
    "art-painting": "painting < creative work",
    "art-music": "song or album, piece of music, musical work < creative work",
    "art-writtenart": "written work, book, publication < creative work",
    "Artist": "artist, creative artist < person",
    "Athlete": "athlete, sportsperson < person",
    "Politician": "politician, statesman, political figure < person",
    "Scientist": "scientist, researcher < person",
    "Cleric": "cleric, religious leader < person",
    "SportsManager": "coach, sports manager < person",
    "OtherPER": "person, individual",
    "HumanSettlement": "settlement, city or country < location",
    "Facility": "facility, building < location",
    "Station": "station, airport or station < location",
    "OtherLOC": "location, place",
    "MusicalGRP": "band, musical group < organization",
    "SportsGRP": "sports team, club < organization",
    "PublicCorp": "company, corporation < organization",
    "PrivateCorp": "company, corporation < organization",
    "CarManufacturer": "car maker, car manufacturer < company",
    "AerospaceManufacturer": "aircraft maker, aerospace manufacturer < company",
    "VisualWork": "film or tv show, screen title < creative work",
    "WrittenWork": "written work, book, publication < creative work",
    "MusicalWork": "song or album, musical work < creative work",
    "ArtWork": "artwork, painting < creative work",
    "OtherPROD": "product, item",
    "AnatomicalStructure": "body part, anatomical structure",
    "MedicalProcedure": "medical procedure, treatment",
    "Medication/Vaccine": "medication, drug or vaccine",
    "film_and_television_works": "film or tv show, screen title < creative work",
    "brand_name_products": "branded product < product",
    "music": "song or album, piece of music < creative work",
    "character": "fictional character, character < person",
    "entertainment_place": "venue, entertainment venue < location",
    "cultural_place": "museum or gallery, cultural site < location",
    "art_other": "creative work",
    "ordinance": "law, act or bill",
    "medical_thing": "medical term",
    "businessman": "businessperson, executive < person",
    "state": "state or province, state < location",
}
BROADER = {
    "person": "athlete, musician, politician, actor, artist, author, journalist, coach, intellectual, director",
    "organization": "company, sports team, sports league, band, news agency, educational institution, "
    "social organization, government agency, political party, school, team",
    "location": "city, country, park, sports facility, road, continent, town, village, river, region, building",
    "event": "festival, sports event, tournament, holiday",
    "creative work": "written work, magazine, film, tv show",
    "product": "software, game, vehicle",
}


class Wording:
    def __init__(self) -> None:
        self.names: dict[str, list[str]] = {}
        self.descriptions: dict[str, list[str]] = {}
        self.broader = {name: broad for broad, names in BROADER.items() for name in names.split(", ")}
        for name, entry in WORDINGS.items():
            listed, _, broad = entry.partition(" < ")
            self.names[name] = listed.split(", ")
            self.broader |= {self.names[name][0]: broad} if broad else {}
        # In the sheets a label can mean another thing in each topic, so there the topic's own word counts.
        self.topics: dict[tuple[str, ...], dict[str, str]] = {}
        for topic in topics_in():
            own = {self.usual(name): self.usual(broad) for name, broad in topic.broader.items() if broad}
            self.topics[tuple(topic.broader)] = own
            for name, description in topic.descriptions.items():
                self.descriptions.setdefault(self.usual(name), []).append(description)
        self.variants = {names[0]: names for names in reversed(self.names.values())}

    def usual(self, name: str) -> str:
        """Of a path, such as /location/city, the last part."""
        plain = label_query(name.rpartition("/")[2].removesuffix("_other"))
        return self.names[name][0] if name in self.names else plain

    def lineage(self, label: str, marked: Iterable[str] | None) -> list[str]:
        """A usual name, then ever broader ones. `marked` are the types that its post marks."""
        own, found = self.topics.get(tuple(marked or ()), {}), [label]
        while (broad := own.get(found[-1]) or self.broader.get(found[-1])) and broad not in found:
            found.append(broad)
        return found

    def query(self, label: str, described: bool, chance: random.Random) -> str:
        variants = self.variants.get(label, [label])
        name = variants[0] if chance.random() < 0.5 else chance.choice(variants)
        if chance.random() < 0.04 and name[-1] not in "sxyh":
            name += "s"
        descriptions = self.descriptions.get(label) if described else None
        return label_query(name, chance.choice(descriptions) if descriptions else None)
