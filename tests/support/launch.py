"""The `forwarder` command, with Apprise's own Slack and PagerDuty plugins pointed at a loopback fake."""

import os

from apprise.plugins import pagerduty, slack

from forwarder.cli import main


def point_at(url, assign=setattr):
    assign(slack.NotifySlack, "webhook_url", f"{url}/services")
    assign(pagerduty, "PAGERDUTY_API_LOOKUP", dict.fromkeys(pagerduty.PAGERDUTY_API_LOOKUP, f"{url}/pagerduty"))
    for plugin in (slack.NotifySlack, pagerduty.NotifyPagerDuty):
        assign(plugin, "request_rate_per_sec", 0)


if __name__ == "__main__":
    point_at(os.environ["FAKE_SERVICES"])
    main()
