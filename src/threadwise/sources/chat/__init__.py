"""Exports of Slack, Discord and Zulip. Each reader gives messages, and the rest is shared."""
