SAID = "Kai: The fair has moved to 9 May."


def test_it_tells_what_follows_from_what_is_denied_and_what_is_not_said(entailment):
    claims = ["The fair is on 9 May.", "The fair has not moved.", "Bea will run the till."]
    follows, denied, unsaid = entailment.judge([(SAID, claim) for claim in claims])
    assert follows[0] > 0.8
    assert denied[1] > 0.5
    assert max(denied[0], unsaid[0]) < 0.2


def test_a_pair_too_long_to_read_whole_gets_no_verdict(entailment):
    long = f"{SAID} {'We need more chairs. ' * 200} No, the fair is off."
    assert entailment.judge([(long, "The fair is on 9 May.")]).tolist() == [[0, 0]]


def test_no_pairs_give_no_rows(entailment):
    assert entailment.judge([]).shape == (0, 2)
