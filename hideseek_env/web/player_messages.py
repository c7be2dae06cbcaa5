"""The messages that a player's WebSocket sends: the lobby, each frame, and the end."""

from collections import Counter

from hideseek_env.web.board_json import Message
from hideseek_env.web.session import Session
from hideseek_env.web.session_player import Player
from hideseek_env.web.story import Story


def lobby_json(session: Session, player: Player) -> Message:
    """The lobby's state. Players are not counted by team, as that could reveal who is a bot."""
    return {
        "type": "lobby",
        "ready": session.phase == "waiting",
        "host": player is session.host,
        "wish": player.wanted_role,
        "players": sum(each.is_connected for each in session.players.values()),
        "notice": _notice(session, player),
    }


def frame_json(session: Session, player: Player) -> Message:
    assert player.agent
    return {
        "type": "frame",
        "step": len(session.game.steps),
        "turn": player.may_act and not session.game.over,
        "chosen": player.has_chosen,
        "countdown": session.is_counting_down,
        "score": player.agent.score,
        "notice": _notice(session, player),
        "pending_votes": list(player.agent.pending_votes.values()),
        **_own_events(session, player.agent.index),
        **player.agent.view.frame(),
    }


def end_json(session: Session, player: Player) -> Message:
    if session.phase != "over" or not player.agent:
        return session.end_message
    is_real_time = session.settings.pace == "real-time"
    story = Story(session.events, session.game.episode.outcome, player.agent, is_real_time)
    return {**session.end_message, "story": story.json()}


def _own_events(session: Session, agent: int) -> Message:
    """What the agent did or suffered. Who caught it, and from where, is told only at the end."""
    checks = [[*each.cell, each.result, each.step] for each in session.events.checks if each.seeker == agent]
    catches = [each for each in session.events.catches if agent in (each.seeker, each.hider)]
    return {
        # Objects stay where they are. A hider can move, so older checks say nothing.
        "checks": checks if session.settings.scenario.rules.objects else checks[-1:],
        "last_catch": {"step": catches[-1].step, "how": catches[-1].how} if catches else None,
    }


def _notice(session: Session, player: Player) -> str:
    """Says who has gone. It names no agent and no role, as that could reveal who is a bot."""
    gone = [each for each in session.players.values() if each is not player and not each.is_connected]
    counts = Counter((each is session.host, each.has_left) for each in gone)
    lines = []
    for (is_host, has_left), count in counts.items():
        who = "The host has" if is_host else "A player has" if count == 1 else f"{count} players have"
        lines.append(f"{who} {'left' if has_left else 'lost the connection'}.")
    if session.is_held_for_absent_player or (not player.agent and session.host and not session.host.changed):
        lines.append("The game waits for them.")
    return " ".join(lines)
