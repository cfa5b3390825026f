"""Which alerts are on, their messages, and the receivers that are sent them."""
