"""The table of public feeds."""

from monitor.sources.feeds import ccmc, nasa_donki, noaa, own
from monitor.sources.feeds.feed import Feed
from monitor.sources.settings import FeedSettings

FEEDS = (
    noaa.DAYPRE,
    noaa.PROBABILITIES,
    ccmc.SCOREBOARD,
    noaa.EDITED_EVENTS,
    noaa.EVENT_REPORTS,
    noaa.DSD,
    noaa.GOES_FLARES,
    nasa_donki.FLARES,
)
PROVIDERS = {provider.name: provider for feed in FEEDS for provider in feed.providers}


def remote_feeds(settings: FeedSettings) -> list[Feed]:
    """The public feeds that are switched on, and the user's URLs."""
    public = [feed for feed in FEEDS if settings.enabled.get(feed.name, feed.on_by_default)]
    return public + [own.url_feed(name, url) for name, url in settings.urls.items()]
