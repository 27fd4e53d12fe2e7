"""`sayso doctor`."""

import asyncio

import typer

from bot.chat.commands.catalogue import check_limited
from bot.cli.checks import local_findings
from bot.cli.options import settings_of
from bot.cli.terminal import say
from bot.config import Secrets, Settings
from bot.findings import Finding
from memory.errors import SaysoError

app = typer.Typer()


@app.command()
def doctor(context: typer.Context) -> None:
    """Check the data folder, the disk, the models and each platform, and say how to mend what fails."""
    settings, secrets = settings_of(context), Secrets()
    endpoints, failed = (settings.writer.endpoint, settings.answers.endpoint), []
    local = (*local_findings(settings), *_rights_findings(settings))
    for finding in (*local, *asyncio.run(_platform_findings(settings, secrets))):
        line = f"{'ok' if finding.ok else 'FAIL':<6}{finding.name}: {finding.detail}"
        say(secrets.hidden_in(line, *endpoints), "" if finding.ok else "red")
        if not finding.ok:
            failed.append(finding.name)
    if failed:
        raise SaysoError(f"Mend these, then run `sayso doctor` again: {', '.join(failed)}.")


def _rights_findings(settings: Settings) -> list[Finding]:
    limited = settings.rights.commands
    try:
        check_limited(limited)
    except SaysoError as error:
        return [Finding("Rights", False, str(error))]
    return [Finding("Rights", True, f"limited to roles: {', '.join(limited)}.")] if limited else []


async def _platform_findings(settings: Settings, secrets: Secrets) -> list[Finding]:
    findings: list[Finding] = []
    if secrets.slack_bot_token or secrets.slack_app_token:
        from bot.slack.setup import diagnose as diagnose_slack  # The SDKs are slow to import.

        findings += await diagnose_slack(settings, secrets)
    if secrets.discord_token:
        from bot.discord.setup import diagnose as diagnose_discord

        findings += await diagnose_discord(settings, secrets)
    elif settings.discord.servers:
        findings.append(Finding("Discord token", False, "discord.servers is set, so set DISCORD_TOKEN too."))
    needs = "`sayso serve` needs SLACK_BOT_TOKEN and SLACK_APP_TOKEN, or DISCORD_TOKEN"
    return findings or [Finding("Platforms", True, f"no tokens are set, so none was checked. {needs}.")]
