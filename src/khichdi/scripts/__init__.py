"""Writing an analysed text in one script: natural Roman, or all Devanagari."""
