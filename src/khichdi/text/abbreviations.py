"""The word lists that tell an abbreviation's dot from a full stop. They are model-written."""

# These keep their dot, in any case.
ABBREVIATIONS = """
    rs mr mrs ms dr drs prof smt shri adv capt lt govt dept pvt ltd inc corp vs etc approx viz asst dist distt
    bros feat opp qty amt regd bldg univ supdt engg messrs
    डॉ डा प्रो रु रू पं स्व प्रा लि नं कु मो सं पृ क्र उदा जि पो मु कं चौ इंजी
""".split()
# These do so only with their capital, since they are chat spellings without it.
CAPITALISED = "St Sr Jr Sh Pt Col Gen Maj Hon Er Md Mohd Mt Ft Rd Co Rev Brig Insp Vill Teh Addl".split()
# These do so before a number.
BEFORE_NUMBERS = "no nos vol fig pg sec art ph mob jan feb apr aug sep sept oct nov dec".split()
# These also end sentences, so their dot is a stop only before a capitalised word.
DOUBTFUL = frozenset(
    BEFORE_NUMBERS
    + """acc acct ad addr ans apt appt avg cong doc eco eg eng est exp ext hr hrs ie kg km max min mins nr num
    que ques ref reg sq std tel temp tv yrs""".split()
)
# Unlike titles, these may stand last in a sentence, as may dotted ones such as p.m.
MAY_END_SENTENCE = frozenset("etc. ltd. inc. corp. bros. govt. dept. jr. sr.".split())
# With a capital, these start a sentence even after such an abbreviation.
STARTERS = frozenset(
    """
    i he she it we they you my his her its our their your the this that these those there then but so and if
    please plz pls thanks kindly what why how when where who which is are was were do does did can could would
    let also however now after before
    mai mein maine mujhe mera meri mere hum humne hamara tum tumne tumhe tumhara tu tera aap aapka aapko apna
    wo woh vo ye yeh usne uska uski uske isliye kya kyun kab kaun kahan kaise agar lekin magar phir fir ab
    abhi aaj kal koi sab bas chalo
    """.split()
)

# The names of Roman letters in Devanagari: those that are nothing else, and those that are also words.
LETTER_NAMES = "ए बी डी ई एफ एफ़ एच जे एल एम एन क्यू आर एस टी यू वी डब्ल्यू एक्स वाई जेड ज़ेड".split()
WORD_LETTER_NAMES = "सी जी आई के ओ पी".split()
# A dot after one letter or syllable marks an initial, except after these words.
SHORT_LAST_WORDS = (
    "है हैं हे हूँ हूं हो हों था थे थी थीं का की कीं को से में ने भी ही तो न ना दो दी दे दें दूँ लो ली ले लें लूँ "
    "जा आ खा हाँ हां क्या क्यों माँ मां मैं तू ये वो"
).split()
