"""Chart parsing of any signal under any weighted grammar, over complete or sparse decomposition families."""
