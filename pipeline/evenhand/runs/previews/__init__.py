"""What an audit would ask and cost, shown before it is paid for."""
