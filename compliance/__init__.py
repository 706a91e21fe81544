"""What is in a wheel, and what is owed for it. Internal: the supported API is `publish.api`."""

TOOL_NAME = "publish-wheels"
__version__ = "0.2.2"
