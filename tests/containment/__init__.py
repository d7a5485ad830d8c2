"""Other people's text cannot make Context act, even when the model obeys that text completely."""
