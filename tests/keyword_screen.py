"""A screen that goes by set phrases, for tests of everything around the model."""

from memory.chat.screening import SOMEONE_ELSE, Sensitivity


class KeywordScreen:
    def __init__(self, *phrases):
        self._phrases, self.texts = phrases, []

    def read(self, texts):
        self.texts += texts
        return [self._level(text) for text in texts]

    def repeats(self, text, told):
        return all(phrase in told for phrase in self._phrases if phrase in text)

    def _level(self, text):
        if not any(phrase in text for phrase in self._phrases):
            return Sensitivity.ORDINARY
        if "your " in text:
            return Sensitivity.OF_HEARER
        return Sensitivity.OF_OTHERS if SOMEONE_ELSE in text or "she " in text else Sensitivity.OWN
