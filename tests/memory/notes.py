"""Some 700 characters of a pottery's news, to bury other words under."""

NOTES = (
    "Notes from this week. The glaze order arrived in two boxes, and one lid was cracked. "
    "The council has repainted the loading bay, so deliveries come to the side door. "
    "Our stall at the harbour market took a little more than in the autumn. "
    "The evening class has eleven people on its waiting list. "
    "The blue aprons shrank in the wash and have gone to the school. "
    "A photographer from the county magazine came to look at the big wheel. "
    "The shelves by the window were sanded and oiled. "
    "The card reader needs charging every night, or it forgets the prices. "
    "There are nine bags of stoneware clay left in the shed. "
    "The recycling is collected from the lane behind the bakery. "
)
