"""Who labelled each corpus, and its terms, for the model card."""

_TWEETS = "the tweets remain the copyright of Twitter and their authors; released for research"
_FLICKR = "labelled by Plummer et al. (2015); non-commercial research only"
DATA_TERMS = {
    "twitter2015": f"labelled by Zhang et al. (2018); {_TWEETS}",
    "twitter2017": f"labelled by Lu et al. (2018) and Yu et al. (2020); {_TWEETS}",
    "twitter_gmner": f"labelled by Yu et al. (2023); {_TWEETS}",
    "cp_mner": "labelled by the CP-MNER authors; no terms stated",
    "conll2003": "labelled by Tjong Kim Sang and De Meulder (2003); Reuters text, not to be redistributed",
    "genia": "labelled by Kim et al. (2003); under the GENIA corpus licence",
    "ace2004": "under an LDC licence",
    "ace2005": "under an LDC licence",
    "flickr30k_entities": _FLICKR,
    "flickr30k_phrases": _FLICKR,
    "posts": "model-labelled; from MediaEval NewsImages 2025 and MVSA-Single, the publishers' and posters' copyright",
    **dict.fromkeys(("topics", "posts_written"), "model-written and model-labelled for this project; Apache-2.0"),
    "tweets_unlabelled": f"from TweetEval (Barbieri et al., 2020), model-labelled; {_TWEETS}",
    "tweets_labelled": f"from TweetEval (Barbieri et al., 2020), model-labelled for this project; {_TWEETS}",
    "logos10": "boxes by Su et al. (2017), from TopLogo-10; no terms stated",
    "btc": "labelled by Derczynski et al. (2016); CC BY 4.0",
    "tweebank_ner": "labelled by Jiang et al. (2022); Apache-2.0",
    **dict.fromkeys(("conll2002_es", "conll2002_nl"), "labelled by Tjong Kim Sang (2002); for research"),
    **dict.fromkeys(("uner_pt", "uner_zh"), "labelled by Mayhew et al. (2024); CC BY-SA"),
    "weibo_zh": "labelled by Peng and Dredze (2015); CC BY-SA",
    "stockmark_ja": "labelled by Omi (2021) at Stockmark; CC BY-SA",
    "klp_ko": "labelled at Korea Maritime and Ocean University; non-commercial",
    "aqmar_ar": "labelled by Mohit et al. (2012); CC BY-SA",
    **dict.fromkeys(("multiconer_en", "multiconer_hi"), "distantly labelled by Fetahu et al. (2023); CC BY"),
    **{
        f"wikineural_{code}": "distantly labelled by Tedeschi et al. (2021); CC BY-NC-SA"
        for code in ("de", "fr", "it", "pl", "ru")
    },
    **dict.fromkeys(("pilener", "pilener_partial"), "labelled by ChatGPT for Zhou et al. (2023); CC BY-NC"),
    "fewnerd": "labelled by Ding et al. (2021); CC BY-SA",
    "fmnerg": f"labelled by Wang et al. (2023); {_TWEETS}",
}
