import os
from importlib.util import find_spec

import pytest


@pytest.fixture
def sdk():
    if find_spec("mcp") is None:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("The mcp extra is not installed.")
    import mcp

    return mcp


class Agent:
    """The SDK's client. `text` is what the last call gave to read."""

    def __init__(self, client):
        self.client, self.text = client, ""

    async def __aenter__(self):
        await self.client.__aenter__()
        return self

    async def __aexit__(self, *exception):
        await self.client.__aexit__(None, None, None)  # Or a failed assertion is wrapped in groups.

    async def json(self, tool, **arguments):
        result = await self._call(tool, arguments)
        assert not result.is_error, self.text
        return result.structured_content

    async def cited(self, tool, **arguments):
        return (await self.json(tool, **arguments))["from_ids"]

    async def refusal(self, tool, **arguments):
        assert (await self._call(tool, arguments)).is_error
        [line] = self.text.splitlines()
        return line

    async def _call(self, tool, arguments):
        result = await self.client.call_tool(tool, arguments)
        [self.text] = [block.text for block in result.content]
        return result
