//! The languages that can be asked for: IFEval's thirty, and some that could be mistaken for them.

use whatlang::Lang;

use super::script::Script;

pub(super) struct Profile {
    /// ISO 639-1.
    pub(super) code: &'static str,
    pub(super) script: Script,
    pub(super) trigrams: Option<Lang>,
    pub(super) common_words: &'static str,
    /// Letters and parts of words that few others in its script have.
    pub(super) spellings: &'static str,
}

/// A language that is the only one here in its script.
const fn alone(code: &'static str, script: Script) -> Profile {
    Profile { code, script, trigrams: None, common_words: "", spellings: "" }
}

/// English comes first.
pub(super) const LANGUAGES: &[Profile] = &[
    Profile {
        code: "en",
        script: Script::Latin,
        trigrams: Some(Lang::Eng),
        common_words: "the and of to a in is it you that for with are this was be have not on \
            as i we they your my from at or an will can what but his her our there \
            by he she do did does has had all some no so me if into over about after \
            who how when would been were it's i'm don't",
        spellings: "ght",
    },
    Profile {
        code: "de",
        script: Script::Latin,
        trigrams: Some(Lang::Deu),
        common_words: "der die das und ist nicht ein eine einen ich sie es zu mit den dem von \
            für auf im in sich auch wir sind wird werden aber oder wie was an dass \
            habe hat bitte kein keine nur noch mehr bis durch nach bei aus zum zur \
            vom am mir mich ihr kann haben war sehr wenn als so",
        spellings: "ß ä ö ü",
    },
    Profile {
        code: "es",
        script: Script::Latin,
        trigrams: Some(Lang::Spa),
        common_words: "el la los las de del que y en un una es por con para no se su al lo como \
            más pero muy a está son",
        spellings: "ñ ¿ ¡ ción",
    },
    Profile {
        code: "fi",
        script: Script::Latin,
        trigrams: Some(Lang::Fin),
        common_words: "ja on ei se että oli hän ovat mutta kun niin myös tai kuin joka ole minä \
            sinä tämä jos sen voi kanssa olen",
        spellings: "ää ä yö ssä llä inen",
    },
    Profile {
        code: "fr",
        script: Script::Latin,
        trigrams: Some(Lang::Fra),
        common_words: "le la les de des du et est un une que qui dans pour pas sur au avec ce \
            il elle je vous nous en à sont ne a on c'est",
        spellings: "ê œ ç eaux",
    },
    Profile {
        code: "it",
        script: Script::Latin,
        trigrams: Some(Lang::Ita),
        common_words: "il lo la le gli di del della che e è un una per non con in sono si nel \
            al da più come ma anche a i",
        spellings: "zione ò gli",
    },
    Profile {
        code: "pl",
        script: Script::Latin,
        trigrams: Some(Lang::Pol),
        common_words: "i w z na nie się to jest że do o jak ale po co tak dla od są przez czy a",
        spellings: "ł ą ę ż ś ń",
    },
    Profile {
        code: "pt",
        script: Script::Latin,
        trigrams: Some(Lang::Por),
        common_words: "o a os as de do da dos das que e é em um uma não para com no na por se \
            mais seu sua você são",
        spellings: "ã õ ç",
    },
    Profile {
        code: "sw",
        script: Script::Latin,
        trigrams: None,
        common_words: "na ya wa kwa ni za la katika cha kuwa kama hii lakini sana au hiyo huo \
            yake wako yako ili kwamba pia hata watu kila wakati kwenye mimi wewe vya \
            habari",
        spellings: "mwa kwa",
    },
    Profile {
        code: "vi",
        script: Script::Latin,
        trigrams: Some(Lang::Vie),
        common_words: "và của là có không một những các được trong cho với người này để bạn tôi \
            đã",
        spellings: "đ ư ơ ạ ế ộ",
    },
    Profile {
        code: "cs",
        script: Script::Latin,
        trigrams: Some(Lang::Ces),
        common_words: "a je se na v že to s z do pro ale jak jsem jsou není by",
        spellings: "ř ě ů",
    },
    Profile {
        code: "da",
        script: Script::Latin,
        trigrams: Some(Lang::Dan),
        common_words: "og i at det er en til på af for med den ikke som jeg har der",
        spellings: "ø æ å",
    },
    Profile {
        code: "hu",
        script: Script::Latin,
        trigrams: Some(Lang::Hun),
        common_words: "a az és hogy nem is egy van meg de ez csak volt",
        spellings: "ő ű",
    },
    Profile {
        code: "id",
        script: Script::Latin,
        trigrams: Some(Lang::Ind),
        common_words: "yang dan di ini itu dengan untuk tidak dari dalam akan pada adalah ke \
            saya anda",
        spellings: "",
    },
    Profile {
        code: "nl",
        script: Script::Latin,
        trigrams: Some(Lang::Nld),
        common_words: "de het een en van is dat niet op te in ik je zijn voor met die er maar \
            ook we was",
        spellings: "ijk",
    },
    Profile {
        code: "ro",
        script: Script::Latin,
        trigrams: Some(Lang::Ron),
        common_words: "și de în la cu un o este nu pe că din pentru care sunt a",
        spellings: "ă ș ț",
    },
    Profile {
        code: "sv",
        script: Script::Latin,
        trigrams: Some(Lang::Swe),
        common_words: "och i att det är en som på av för med den inte till jag har ett",
        spellings: "å ä ö",
    },
    Profile {
        code: "tr",
        script: Script::Latin,
        trigrams: Some(Lang::Tur),
        common_words: "ve bir bu için ile de da çok ne daha gibi ama olarak değil",
        spellings: "ı ğ ş",
    },
    Profile {
        code: "ru",
        script: Script::Cyrillic,
        trigrams: Some(Lang::Rus),
        common_words: "и в не на что с я он как это по но к из у для вы мы был его или от",
        spellings: "ы э ё ть",
    },
    Profile {
        code: "uk",
        script: Script::Cyrillic,
        trigrams: Some(Lang::Ukr),
        common_words: "і в не на що з я він як це та але до у для ви ми був його або від",
        spellings: "і ї є ґ ть",
    },
    Profile {
        code: "bg",
        script: Script::Cyrillic,
        trigrams: Some(Lang::Bul),
        common_words: "и в не на че с аз той като това да се е за от са ще си по но или",
        spellings: "ъ ата ите ият",
    },
    Profile {
        code: "ar",
        script: Script::Arabic,
        trigrams: Some(Lang::Ara),
        common_words: "في من على إلى أن عن هذا هذه التي الذي مع كان لا ما هو هي و",
        spellings: "ة ي ك إ أ",
    },
    Profile {
        code: "fa",
        script: Script::Arabic,
        trigrams: Some(Lang::Pes),
        common_words: "و در به از که این را با است برای آن یک می ها من ما",
        spellings: "ی ک پ چ گ",
    },
    Profile {
        code: "ur",
        script: Script::Arabic,
        trigrams: Some(Lang::Urd),
        common_words: "کے میں کی ہے اور سے کا کو نے یہ ہیں پر کہ ایک",
        spellings: "ے ں ہ ٹ ڈ ڑ ھ",
    },
    Profile {
        code: "hi",
        script: Script::Devanagari,
        trigrams: Some(Lang::Hin),
        common_words: "है हैं के में की और से का को यह एक पर ने नहीं लिए था कि भी आप मैं हो",
        spellings: "",
    },
    Profile {
        code: "mr",
        script: Script::Devanagari,
        trigrams: Some(Lang::Mar),
        common_words: "आहे आहेत आणि या हे व मी तो ती ते एक नाही होते आपण तुम्ही हा ही पण मध्ये",
        spellings: "ळ च्या ांच साठी ण्या",
    },
    Profile {
        code: "ne",
        script: Script::Devanagari,
        trigrams: Some(Lang::Nep),
        common_words: "छ छन् र यो हो पनि एक गर्न लागि थियो म त्यो भने छैन हुन्छ तपाईं मा को",
        spellings: "हरू हरु न्छ ेको लाई र्छ",
    },
    alone("bn", Script::Bengali),
    alone("gu", Script::Gujarati),
    alone("he", Script::Hebrew),
    alone("ja", Script::Japanese),
    alone("kn", Script::Kannada),
    alone("ko", Script::Hangul),
    alone("ml", Script::Malayalam),
    alone("pa", Script::Gurmukhi),
    alone("ta", Script::Tamil),
    alone("te", Script::Telugu),
    alone("th", Script::Thai),
    alone("zh", Script::Han),
];
