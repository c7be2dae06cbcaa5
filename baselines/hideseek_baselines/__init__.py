"""Scripted and learned players for hideseek. They plug in through entry points."""
