"""Everyday sentences with one first name each. They are model-written; only `dev` chose settings."""

FRAMES = {
    "dev": [
        "Hi {}, the parcel is on its way.",
        "Dear {}, we regret the delay.",
        "Thank you, {}!",
        "Ask {}: he was there.",
        "Hello {}!",
        "Call {} before noon.",
        "Well done, {}!!",
        "Is that you, {}?",
        "Thanks {}, that helps.",
        "Meet {}, our new designer.",
    ],
    "test": [
        "Hey {}, are you free tonight?",
        "Good morning, {}!",
        "Remind {} about the invoice.",
        "Sorry {}, I missed your call.",
        "Congratulations {}!",
        "Tell {} that the room is booked.",
        "Welcome back, {}; we missed you.",
        "Invite {} to the review.",
        "I spoke to {}! It went well.",
        "Dear {}: please find the form attached.",
    ],
}
NAMES = {
    "dev": ["Laura", "Marcus", "Priya", "Daniel", "Olga", "Hassan", "Emily"],
    "test": ["Nadia", "Oliver", "Chloe", "Rafael", "Ingrid", "Samuel", "Yuki"],
}


def frame_sentences(split):
    """Each sentence, and the name in it."""
    return [(frame.format(name), name) for frame in FRAMES[split] for name in NAMES[split]]
