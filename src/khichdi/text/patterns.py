"""The kinds of token, as verbose patterns for the `regex` module.

A pattern that can fail after reading ahead reads a bounded way, which keeps tokenising linear.
"""

import regex

FLAGS = regex.VERBOSE | regex.VERSION1

SPACE = r"\s\x1c-\x1f"  # exactly what str.isspace accepts
# Direction marks, soft hyphens and zero-width spaces, which come along with copied text.
INVISIBLE = r"\u00ad\u200b\u200e\u200f\u202a-\u202e\u2060-\u2069\ufeff"
DEVANAGARI_LETTER = r"[\p{Devanagari}&&\p{L}]"

_JOINING = r"\p{M}\u200c\u200d\u00ad"
_DEVANAGARI = rf"[{DEVANAGARI_LETTER}\p{{N}}{_JOINING}॰]"
_OTHER_LETTER = r"[\p{L}--[\p{Devanagari}ℹ]]"
_OTHER = rf"[{_OTHER_LETTER}\p{{Nd}}{_JOINING}]"
_END = rf"(?!{_OTHER})"
_NAME = r"[\p{L}\p{Nd}\p{M}_\u200c\u200d]"

_URL_CHARACTER = r"[\p{L}\p{Nd}\p{M}/\#%&=+~@$_\-]"
_URL_REST = rf"(?: [.,;:!?'*]? (?: {_URL_CHARACTER}++ | \( [{_URL_CHARACTER}.,]{{0,80}}+ \) ) )"
_LABEL = r"[A-Za-z0-9][A-Za-z0-9\-]{0,40}+"
_TOP_DOMAIN = r"(?i: (?:co|gov|nic|ac|org|net|edu)\.(?:in|uk) | com | org | edu | gov | io )"
LINK = rf"""(?:
    (?i: https?:// | ftp:// | www(?=\.\w) ) {_URL_REST}*+
    | (?:{_LABEL}\.){{1,3}} (?: {_TOP_DOMAIN} | net | info | (?<=\w{{5}}\.) in
                              # These are also words, so only a path shows that the dot ends no sentence.
                              | (?:in|co|me|be|ly|gl|tv|to|it|us|am|app|ee) (?=/\w) )
      {_END} (?: (?=/) {_URL_REST}++ )?
)"""
EMAIL = rf"""(?: [A-Za-z0-9] (?: \.?[A-Za-z0-9_+\-] ){{0,63}}+ @
    (?:{_LABEL}\.){{1,3}} (?: {_TOP_DOMAIN} | net | info | biz | [a-z]{{2}} ) {_END} )"""
MENTION = rf"(?: @ (?!\d++(?!{_NAME})) {_NAME}++ )"  # @500 is a price
HASHTAG = rf"(?: \# (?=[\d_]*+\p{{L}}) {_NAME}++ )"
ENTITY = r"(?: &(?:amp|lt|gt|quot|apos|nbsp|\#\d{2,6}); )"

EMOJI = r"""(?: (?: [\p{Extended_Pictographic}\p{So}\p{Emoji_Modifier}] | [0-9\#*]\ufe0f?\u20e3 )
    [\p{M}\u200d\U000e0020-\U000e007f]*+ )++"""
EMOTICONS = rf"""(?:
    [:;=] ['’]{{0,3}} [\-^]? (?: \)++ | \(++ (?!\w[^()]{{0,60}}\)) | (?: D++ | [Pp]++ ) {_END} )
    | : ['’]? -? (?: [/\\|*\]\[]++ | [OoSsdvV$@^] | (?<!\d:)3 ) {_END}
    | (?: </? | &lt; ) 3++ (?!\d)
    | (?: \^[_.\-]{{0,12}}\^ | -(?:_{{1,12}}|\.)- | >[_.]< | \*[_\-]\* | ;_; | \\[mo]/ | ¯\\_\(ツ\)_/¯ )
    | (?: [oO0][_][oO] | o\.O | O\.o | T_T | [xX]D++ | =d ) {_END}
    | (?<!\S) \( -? [:;] (?!\S)
)++"""

_LETTER_NAME = "(?:ए|बी|सी|डी|ई|एफ|जी|एच|आई|जे|के|एल|एम|एन|ओ|पी|क्यू|आर|एस|टी|यू|वी|डब्ल्यू|एक्स|वाई|कि|मी)"
ABBREVIATION = rf"""(?:
    (?i: [bm]\.(?:tech|phil|com|sc|ed|pharm|arch) | ph\.d ) {_END} (?: \.(?![.\w]) )?
    | [A-Za-z] (?: \.[A-Za-z]{_END} ){{1,8}}+ (?: \.(?!\.) )?
    | {_LETTER_NAME} (?: \.{_LETTER_NAME}(?!{_DEVANAGARI}) ){{1,8}}+ (?: \.(?!\.) )?
    | (?: (?i: rs | mrs? | ms | drs? | prof | smt | shri | adv | capt | lt | govt | dept | pvt | ltd | inc
               | corp | vs | etc | approx | viz | asst | distt | bros | feat )
          | St | Sr | Jr | Sh | Pt | Col | Gen | Maj | Hon | Er | Md | Mohd | Mt | Ft | Rd | Co
          | डॉ | डा | प्रो | रु | पं | स्व
      ) \.(?!\.)
    | (?i: nos? | vol | fig | pg | sec | art | ph | mob | jan | feb | apr | aug | sept? | oct | nov
           | dec ) \.(?=\ ?\d)
    | [A-GJ-Z] \. (?= \ [A-Z][a-z.] | [A-Z][a-z] )  # an initial; H is hai, and I is a word
    | [A-Z]{{1,2}} & [A-Z]{{1,2}} {_END}
    | (?i: w/o | b/w | a/c | c/o | s/o | d/o | n/a | v/s ) {_END}
)"""

FILE_NAME = rf"""(?: [A-Za-z0-9_\-]{{1,60}}+ \.
    (?i: pdf | docx? | xlsx? | pptx? | txt | csv | jpe?g | png | gif | mp[34] | apk | exe | zip ) {_END} )"""

_CLITIC = rf"['’] (?i: s | m | d | re | ve | ll ) {_END}"
_NOT = rf"[nN]['’][tT] {_END}"
CLITIC = rf"(?: {_NOT} | {_CLITIC} (?!['’](?!\w)) )"
# What stands before n't, or before a link that was pasted without a space.
HOST = rf"(?: [\#@]? [A-Za-z0-9_]{{1,60}}? (?= {_NOT} | https?:// | pic\.twitter\. ) )"

_NUMBER = r"(?: (?: (?<!\S)[.+] )? \d++ (?: [.,:/\-]\d++ )*+ )"
_JOINT = rf"(?: - | _++ | \*++(?=\p{{L}}) | (?!{_CLITIC})['’](?=\p{{L}}) )"
WORD = rf"""(?:
    {_NUMBER}?+ {DEVANAGARI_LETTER} {_DEVANAGARI}*+ (?: -{DEVANAGARI_LETTER} {_DEVANAGARI}*+ )*+
    | (?: {_NUMBER} | {_OTHER_LETTER} ) {_OTHER}*+ (?: {_JOINT} (?!https?://) {_OTHER}++ )*+
)"""

SENTENCE_MARKS = ".?!…।॥؟۔。？！"
_REPEATED = "|".join(regex.escape(mark) + "++" for mark in "\"'-–—*_=~<>#+|$`^")
PUNCTUATION = rf"(?: [{SENTENCE_MARKS},]++ | /- | -++> | =++> | {_REPEATED} )"
