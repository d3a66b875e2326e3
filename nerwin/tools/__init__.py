"""The job behind each command."""
