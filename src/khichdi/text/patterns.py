"""The kinds of token, as verbose patterns for the `regex` module.

A pattern that can fail after reading ahead reads a bounded way, which keeps tokenising linear.
"""

import regex

from khichdi.text import abbreviations

FLAGS = regex.VERBOSE | regex.VERSION1

SPACE = r"\s\x1c-\x1f"  # exactly what str.isspace accepts
# Direction marks, soft hyphens and zero-width spaces, which come along with copied text.
INVISIBLE = r"\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
DEVANAGARI_LETTER = r"[\p{Devanagari}&&\p{L}]"
JOINERS = r"\u200c\u200d"


def _any_of(words: list[str]) -> str:
    return f"(?:{'|'.join(words)})"


_JOINING = rf"\p{{M}}{JOINERS}{INVISIBLE}"
_DEVANAGARI = rf"[{DEVANAGARI_LETTER}\p{{N}}{_JOINING}॰]"
_OTHER_LETTER = r"[\p{L}--[\p{Devanagari}ℹ]]"
_OTHER = rf"[{_OTHER_LETTER}\p{{Nd}}{_JOINING}]"
_END = r"(?![[\p{L}--[\p{Devanagari}ℹ]]\p{Nd}\p{M}])"
_NAME = r"[\p{L}\p{Nd}\p{M}_\u200c\u200d]"

_URL_CHARACTER = r"[\p{L}\p{Nd}\p{M}/\#%&=+~@$_\-]"
_INNER_APOSTROPHE = r"' (?<! (?<!\w)'[^']{1,300}' )"  # one that closes no quotation
_URL_REST = rf"""(?: (?: [.,;:!?*] | {_INNER_APOSTROPHE} )?
    (?: {_URL_CHARACTER}++ | \( [{_URL_CHARACTER}.,]{{0,80}}+ \) ) )"""
# A word that is glued to the front of http:// is no part of the scheme.
_SCHEME = r"(?i: (?:https?|ftp):// | [a-z][a-z0-9+\-]{1,24}+ :// (?<! [a-z0-9\-] (?:https?|ftp):// ) )"
_LABEL = r"[A-Za-z0-9][A-Za-z0-9\-]{0,40}+"
_TOP_DOMAIN = r"(?i: (?:co|gov|nic|ac|org|net|edu)\.(?:in|uk) | com | org | edu | gov | io )"
LINK = rf"""(?:
    (?: {_SCHEME} | (?i:www)(?=\.\w) | (?:mailto|magnet|tel(?=:\+))(?=:[\w?+]) ) {_URL_REST}*+
    | (?:{_LABEL}\.){{1,3}} (?: {_TOP_DOMAIN} | net | info | (?<=\w{{5}}\.) in
                              # These are also words, so only a path shows that the dot ends no sentence.
                              | (?:in|co|me|be|ly|gl|tv|to|it|us|am|app|ee) (?=/\w) )
      {_END} (?: (?=/) {_URL_REST}++ )?
)"""
_UPI_BANK = r"(?: ok(?:axis|sbi|icici|hdfcbank) | paytm | [yi]bl | a[xp]l | upi )(?!_)"
EMAIL = rf"""(?: [A-Za-z0-9] (?: \.?[A-Za-z0-9_+\-] ){{0,63}}+ @
    (?: (?:{_LABEL}\.){{1,3}} (?: {_TOP_DOMAIN} | net | info | biz | [a-z]{{2}} ) | {_UPI_BANK} ) {_END} )"""
MENTION = rf"(?: @ (?!\d++(?!{_NAME})|_++@) {_NAME}++ )"  # @500 is a price, and @_@ a face
HASHTAG = rf"(?: \# (?=[\d_]*+\p{{L}}) {_NAME}++ )"
ENTITY = r"""(?: & (?:amp;){0,3} (?:
    amp | [lg]t | quot | apos | nbsp | [lr][sd]quo | [lr]aquo | [mn]dash | hellip | bull | middot | copy | reg
    | trade | deg | times | euro | pound | hearts | [lr]arr | zwn?j | shy | e[nm]sp
    | [A-Za-z] (?:acute|grave|uml|tilde|cedil|circ) | \#\d{1,7} | \#[xX][0-9A-Fa-f]{1,6}
) ; )"""
_ESCAPED_APOSTROPHE = r"& (?: apos | rsquo | \#0?39 | \#x27 | \#8217 ) ;"

EMOJI = r"""(?: (?: [\p{Extended_Pictographic}\p{So}\p{Emoji_Modifier}] | [0-9\#*]\ufe0f?\u20e3 )
    [\p{M}\u200d\U000e0020-\U000e007f]*+ )++"""
_EYE = r"[\^\-*;@$+=~<>.ಠ•]"
_FACE = rf"(?: \^[.\-o]{{0,12}}\^ | {_EYE} _{{1,12}}+ {_EYE} | -\.- | >\.[<>] )"
EMOTICONS = rf"""(?:
    (?: > | &gt; | (?<!\S)O(?=:-?\)) )?
    (?: [:;=] ['’]{{0,3}} [\-^]? (?: \)++ | \(++ (?!\w[^()]{{0,60}}\)) | (?: D++ | [Pp]++ ) {_END} )
      | : ['’]? -? (?: [/\\|*\]\[]++ | [OoSsdvV$@^] | (?<=-)[Xx\#&<>] | (?<!\d:)3 ) {_END} )
    | (?: </? | &lt; ) 3++ (?!\d)
    | {_FACE} | \( {_FACE} \)
    | \\[mo]/ | ¯\\_\(ツ\)_/¯
    | (?: [oO0]_[oO] | o\.O | O\.o | T[_\-]T | [xX]_[xX] | [uU]_[uU] | [xX]-?D++ | =d ) {_END}
    | (?<!\S) (?: \( -? [:;] | [B8]-\) ) (?!\S)
)++"""

_LETTER_NAME = _any_of(abbreviations.LETTER_NAMES)
SYLLABLE = r"(?: (?: [क-ह]़?् ){0,2} [अ-ह] [़ा-ौँं]{0,3}+ )"
_INITIAL = rf"(?: {_any_of(abbreviations.LETTER_NAMES + abbreviations.WORD_LETTER_NAMES)} | {SYLLABLE} )"
ABBREVIATION = rf"""(?:
    (?i: [bm]\.(?:tech|phil|com|sc|ed|pharm|arch) | ph\.d | ll\.[bm] ) {_END} (?: \.(?![.\w]) )?
    | [A-Za-z] (?: \.[A-Za-z]{_END} ){{1,8}}+ (?: \.(?!\.) )?
    | (?= [\p{{L}}\p{{M}}]{{1,8}}+ \. ) (?:
        (?! {_any_of(abbreviations.SHORT_LAST_WORDS)} \. )
            {_INITIAL} (?: \.{_INITIAL}(?![\p{{L}}\p{{M}}]) ){{1,8}}+ (?: \.(?!\.) )?
        | (?: (?i:{_any_of(abbreviations.ABBREVIATIONS)}) | {_any_of(abbreviations.CAPITALISED)}
              | {_LETTER_NAME} ) \.(?!\.)
        | (?i:{_any_of(abbreviations.BEFORE_NUMBERS)}) \.(?=\ ?\d)
        | [A-GJ-Z] \. (?= \ [A-Z][a-z.] | [A-Z][a-z] )  # an initial; H is hai, and I is a word
    )
    | [A-Z]{{1,2}} &(?:amp;)? [A-Z]{{1,2}} {_END}
    | (?i: w/o | b/w | a/c | c/o | s/o | d/o | n/a | v/s | c\+\+ | [cf]\# ) {_END}
)"""

# No ending here is also a word, as log, bat and app are.
_EXTENSION = """(?i: pdf | docx? | xlsx? | pptx? | txt | [ct]sv | jpe?g | png | gif | svg | webp | heic
    | mp[34] | mkv | mov | wav | apk | exe | dll | dmg | iso | zip | rar | 7z | gz | xz | [jt]sx? | json | py
    | ipynb | html? | css | xml | ya?ml | toml | ini | cfg | conf | env | sql | java | jar | cpp | php
    | vue | xyz )"""
DOTTED_NAME = rf"""(?: [A-Za-z0-9_\-]{{1,60}}+ (?:
    (?: \.(?:tar|min|config|test|spec) )? \. (?: {_EXTENSION} | ai | dev | md | sh | c ) {_END} (?!\.\w\b)
    | (?: \.[A-Za-z_]\w{{0,40}}+ ){{1,4}}+ (?= \( [^\s()]{{0,40}}+ \) )  # a call, such as console.log(x)
) )"""

_CLITIC = rf"['’] (?i: s | m | d | re | ve | ll ) {_END}"
_NOT = rf"[nN]['’][tT] {_END}"
CLITIC = rf"(?: {_NOT} | {_CLITIC} (?!['’](?!\w)) )"
# What stands before n't, or before a link that was pasted without a space.
HOST = rf"(?: [\#@]? [A-Za-z0-9_]{{1,60}}? (?= {_NOT} | \p{{Cf}}? https?:// | pic\.twitter\. ) )"

# Keyboards hide the visarga, so people type a colon: in दु:ख, and at the end of अत: and other adverbs.
_VISARGA = r"""(?: : (?: (?<= \b (?:दु|नि|मन|अंत|अन्त|अध) : ) (?=\p{Devanagari})
    | (?<= \b (?: छ | नम | पुन | प्राय | शनै | (?:क्रम|अक्षर|शब्द)श
                  | (?:अ|प्रा|स्व|मुख्य|संभव|सम्भव|वस्तु|मूल|साधारण|पूर्ण|फल|सामान्य|अंत|अन्त|विशेष|प्रधान|परिणाम|अंश)त
              ) : ) ) )"""
_DEVANAGARI_WORD = rf"{DEVANAGARI_LETTER} (?: {_DEVANAGARI}++ | -(?={DEVANAGARI_LETTER}) | {_VISARGA} )*+"
_NUMBER = r"(?: (?: (?<!\S)[.+] )? \d++ (?: [.,:/\-]\d++ )*+ )"
_JOINT = rf"""(?: - | _++ | \*++(?=\p{{L}}) | (?!{_CLITIC})['’](?=\p{{L}})
    | \.(?<=\d\.)(?=\d) | {_ESCAPED_APOSTROPHE} (?=(?i:t|s|m|d|re|ve|ll)\b) )"""
WORD = rf"""(?:
    {_NUMBER}?+ {_DEVANAGARI_WORD}
    | (?: {_NUMBER} | {_OTHER_LETTER} ) {_OTHER}*+ (?: {_JOINT} (?!https?://) {_OTHER}++ )*+
)"""

SENTENCE_MARKS = ".?!…।॥؟۔。？！"
_REPEATED = "|".join(regex.escape(mark) + "++" for mark in "\"'-–—*_=~<>#+|$`^")
PUNCTUATION = rf"(?: [{SENTENCE_MARKS},]++ | /- | -++> | =++> | {_REPEATED} )"
