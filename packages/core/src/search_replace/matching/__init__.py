"""Choose among the matches of one hunk and apply it, or work out why it does not fit."""
