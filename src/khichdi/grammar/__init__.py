"""UD's rules, features and lemmas."""
