"""Text that is held in memory alone."""

from bot.chat.short_term import ShortTerm


def test_values_go_when_crowded_out_forgotten_or_expired(monkeypatch):
    kept = ShortTerm(most=3)
    for key, account in zip("abcd", ("ana", "ana", "ana", "bo"), strict=True):
        kept.put(key, account, key.upper())
    assert kept.of("ana") == ["B", "C"]
    kept.forget(["ana"])
    monkeypatch.setattr("bot.chat.short_term.LIFETIME_SECONDS", 0)
    kept.put("e", "bo", "E")
    kept.expire()
    assert [kept.get(key) for key in "bcde"] == [None, None, "D", None]
