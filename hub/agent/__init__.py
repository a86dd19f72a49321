"""The built-in agent, and the bots that answer with it. See docs/agent.md."""

from hub.agent.agents import Agent, Agents
from hub.agent.session import Rollback, Session
from hub.store.sessions import Turn

__all__ = ["Agent", "Agents", "Rollback", "Session", "Turn"]
