expect_or_quarantine: {negative: qty < 0}
