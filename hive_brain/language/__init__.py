"""Reading words: the analyzer for every language, and all that knows English.

`clauses` reads what a sentence asks for and denies, by the words in `vocabulary`. On it build
`statement`, by which `claims` compares memories, and `stance`, by which `rules` compares lessons.
"""
