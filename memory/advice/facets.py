"""The facets of a plan that a person can have needs about."""

from enum import StrEnum


class Facet(StrEnum):
    FOOD = "food"
    DRINK = "drink"  # Keeping away from alcohol. A taste for it is one for gifts.
    TIME = "time"
    TRANSPORT = "transport"  # Getting across town.
    TRAVEL = "travel"  # Going far: flights, boats, passports.
    DRIVING = "driving"  # A vehicle to offer.
    ACCESS = "access"
    NOISE = "noise"
    BUDGET = "budget"
    ACTIVITY = "activity"
    SURROUNDINGS = "surroundings"
    LODGING = "lodging"
    FORMAT = "format"  # How someone takes in information: captions, colours, writing, feedback.
    TOOLS = "tools"
    WORK = "work"  # Skills, ambitions, and jobs that someone cannot or would rather not do.
    GIFTS = "gifts"
