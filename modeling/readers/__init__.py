"""From word states to span scores."""
