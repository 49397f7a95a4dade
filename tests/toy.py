"""Small corpora that any working model can learn."""

import random

from ontorim.corpora.record import Annotation, Document, Label, Passage, Relation

ORGANS = ["liver", "left kidney", "heart", "spleen", "small intestine", "lung", "pancreas", "thyroid gland"]
ANIMALS = ["rats", "guinea pigs", "mice", "dogs", "rabbits"]
DRUGS = ["aspirin", "caffeine", "lithium", "warfarin", "folic acid", "morphine"]
FRAMES = ["We removed the {0} from {1}.", "In {1}, the {0} was enlarged.", "The {0} of old {1} weighed more."]
TOPICS = {
    "cancer": ["The tumour spread to the lymph nodes.", "A biopsy showed a carcinoma.", "The melanoma recurred."],
    "infection": ["Blood cultures grew bacteria.", "She had a viral pneumonia.", "The abscess was drained."],
}
FILLERS = ["He went home on Monday.", "The family was informed.", "We thank the nurses.", "It rained that day."]
INTERACTIONS = {
    "{0} raised the level of {1} in the {2}.": ("raises", 0, 1),
    "In the {2}, {0} was raised by {1}.": ("raises", 1, 0),
    "{0} damaged the {2}, unlike {1}.": ("harms", 0, 2),
    "{0} and {1} were measured in the {2}.": None,
}


def _annotated(number, text, mentions):
    spans = [
        Annotation(label, [(text.index(words), text.index(words) + len(words))], id=f"T{place + 1}")
        for place, (label, words) in enumerate(mentions)
    ]
    return Document(str(number), text, annotations=spans)


def entities(seed, size, labels=("Organ", "Animal")):
    generator, documents = random.Random(seed), []
    for number in range(size):
        mentions = {"Organ": generator.choice(ORGANS), "Animal": generator.choice(ANIMALS)}
        text = generator.choice(FRAMES).format(*mentions.values())
        documents.append(_annotated(number, text, [(label, mentions[label]) for label in labels]))
    return documents


def topics(seed, size, level="document"):
    generator, documents = random.Random(seed), []
    for number in range(size):
        sentences = {generator.choice(TOPICS[name]): name for name in TOPICS if generator.random() < 0.5}
        order = generator.sample(texts := [*sentences, *generator.sample(FILLERS, 2)], len(texts))
        text = " ".join(order)
        places = {each: (text.index(each), text.index(each) + len(each)) for each in order}
        labels = [Label(name, places[each] if level == "sentence" else None) for each, name in sentences.items()]
        passages = [Passage(*place) for place in places.values()]
        documents.append(Document(str(number), text, passages, labels=labels, labelled=level))
    return documents


def relations(seed, size):
    generator, documents = random.Random(seed), []
    for number in range(size):
        words, frame = [*generator.sample(DRUGS, 2), generator.choice(ORGANS)], generator.choice(list(INTERACTIONS))
        documents.append(_annotated(number, frame.format(*words), zip(["Drug", "Drug", "Organ"], words, strict=True)))
        if INTERACTIONS[frame]:
            label, head, tail = INTERACTIONS[frame]
            documents[-1].relations = [Relation(label, [("Cause", f"T{head + 1}"), ("Theme", f"T{tail + 1}")], "R1")]
    return documents
