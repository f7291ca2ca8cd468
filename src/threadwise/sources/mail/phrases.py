"""What mailers write around a quoted message, in their many languages.

A dot or a question mark in place of a letter is for archives that have lost their accents.
"""

import re

_ADDRESS = r"\w(?:@| at | using )[\w-]+\.\w|<\S+ \S{1,10} [\w-]+\.[\w.-]+ ?>"
_WROTE_LAST = (
    r"(?<!\bI )wrote|writes|escribi.|escreveu|a .crit|ha scritto|va escriure|ha escrit|a scris|napisa.a?"
    r"|pisze|napsala?|nap.sala?|píše|kirjoitti|kirjutas|geschrieben|geschreven|.rta|yazd.|rašė|rakstīja"
    r"|menulis|đã viết|(?:на)?писала?|пишет|написав|пише|написа|έγραψε|כתב|نوشت"
)
_WROTE_FIRST = r"schrieb|schreef|skrev|skreiv|kirjoitti|ezt .rta|מאת|كتب"
_WROTE_UNSPACED = "写道|寫道|書きました|書かれました|のメール|のメッセージ|작성|씀|เขียนว่า"

HAS_TIME = re.compile(r"\d:\d\d|(?<![\d_a-zA-Z])(?:19|20)\d\d(?![\d_a-zA-Z])|\d/\d\d?/\d\d")
HAS_ADDRESS = re.compile(_ADDRESS)
WROTE = re.compile(
    rf"(?:\b(?:{_WROTE_LAST})(?:\(.{{1,3}}\))?|{_WROTE_UNSPACED}"
    rf"|\b(?:{_WROTE_FIRST})\b.{{0,150}})[\s?]*[:：][\s?]*$"
    # In any other language: an address, perhaps a word, and a colon.
    r"|\w(?:@| at )[\w-]+\.[\w.-]+(?:>|>? \S{1,15}) ?[:：]\s*$"
    r"|\w \S{1,10} [\w-]+\.[\w.-]+>\)?(?: ?\S{1,15})? ?:\s*$"
)
OPENS_ATTRIBUTION = re.compile(
    r"\s*(?:(?:On|Le|Am|El|Em|Il|Op|Den|Dne|Dňa|Dana|Dnia|W dniu|În|Pada|Vào|Στις|בתאריך|في|[À?]s"
    r"|[В在於?])[ ,].*\d"
    r"|(?:19|20)\d\d ?[-/.年년] ?\d.*\d:\d\d|(?:\w{2,4}\.?,? )?\d\d?\.? \w{3,9}\.? (?:19|20)\d\d.*\d[:.]\d\d)"
)
TAIL_RULE = re.compile(
    r"\s*(?:[-_=]{2,} ?(?:Original (?:Message|Mail)|Forwarded message|Replied Message|Message d'origine"
    r"|Mail original|Message transf.r.|Urspr.{1,2}ngliche Nachricht|Original-?Nachricht"
    r"|Weitergeleitete Nachricht|Mensaje (?:original|reenviado)|Missatge original"
    r"|Mensagem (?:original|encaminhada)|Messaggio (?:originale|inoltrato)"
    r"|(?:Oorspronkelijk|Doorgestuurd) bericht|Orijinal (?:mesaj|ileti)"
    r"|Ursprungligt meddelande|Opprinnelig melding|Oprindelig meddelelse|Alkuper.inen viesti"
    r"|Oryginalna wiadomo..|Wiadomo.. oryginalna|P.vodn. (?:zpr.va|e-mail)|Eredeti .zenet"
    r"|(?:Исходное|Пересылаемое) сообщение|Αρχικό μήνυμα|原始邮件|原始郵件|回复的原邮件|元のメッセージ"
    r"|원본 (?:메시지|메일))\b.*"
    r"|(?:Begin forwarded message|Today's Topics|Asuntos del d.a|Meldungen des Tages|Th.mes du jour"
    r"|T.picos de Hoje|Argomenti del Giorno) ?:\s*)",
    re.I,
)
_FROM = (
    "From|Von|De|Da|Van|Fra|Fr.n|Od|L.hett.j.|Felad.|Kimden|От|Від|Από|מאת|发件人|寄件者|差出人|送信者"
    "|보낸 ?사람"
)
FIRST_FIELD = re.compile(rf"\s*\*?(?:{_FROM}|Message|Date|Gesendet)[\s?]?[:：]")
FIELD = re.compile(
    rf"\s*\*?(?:{_FROM}|Sent|Date|To|Cc|Subject|Message-ID|Content-Type|Gesendet|Datum|An|Betreff"
    r"|Envoy.|[ÀA?]|Objet|Enviad[oa]s?(?: el| em)?|Fecha|Data|Para|Per a|Enviat(?: el)?|A/c|Asunto|Assunto"
    r"|Tema|Inviato|Oggetto|Verzonden|Aan|Onderwerp|Sendt|Til|Emne|Skickat|Till|.mne|Wys.ano|Wys.ane|Do|Temat"
    r"|Odesl.no|Komu|P.edm.t|L.hetetty|Vastaanottaja|Aihe|Elk.ldve|C.mzett|T.rgy|G.nderildi|Kime|Konu|Assumpte"
    r"|Отправлено|Дата|Кому|Копия|Тема|Надіслано|Στάλθηκε|Προς|Θέμα|נשלח|אל|נושא|发送时间|日期|收件人|抄送"
    r"|主题|寄件日期|收件者|主旨|送信日時|日時|宛先|件名|보낸 ?날짜|받는 ?사람|참조|제목)[\s?]?[:：]",
    re.I,
)
