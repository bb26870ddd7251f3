"""The `forwarder` command, with Apprise's own plugins for hosted services pointed at a loopback fake."""

import os

from apprise import NotifyBase
from apprise.plugins import discord, pagerduty, slack

from forwarder.cli import main


def point_at(url, assign=setattr):
    assign(slack.NotifySlack, "webhook_url", f"{url}/services")
    assign(discord.NotifyDiscord, "notify_url", f"{url}/discord")
    assign(pagerduty, "PAGERDUTY_API_LOOKUP", dict.fromkeys(pagerduty.PAGERDUTY_API_LOOKUP, f"{url}/pagerduty"))
    assign(NotifyBase, "throttle", lambda *_, **__: None)


if __name__ == "__main__":
    point_at(os.environ["FAKE_SERVICES"])
    main()
