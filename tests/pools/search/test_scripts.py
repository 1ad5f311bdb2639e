"""Recall in other languages and scripts. The facts and messages are invented."""

from typing import NamedTuple

import pytest

from .labelled import recalled, searched


class Language(NamedTuple):
    facts: dict[str, str]  # Each with a message that needs it. They have the words of the small talk too.
    unrelated: list[str]


LANGUAGES = {
    "Chinese": Language(
        {
            "退款可以在三十天内申请，不需要经理批准。": "退款怎么申请？",
            "如果证书过期了也没问题，脚本会继续运行，可以看一下日志。": "证书过期了怎么办",
        },
        ["这个可以吗", "好的，继续", "不需要，谢谢", "没问题", "帮我看一下", "可以了", "把按钮改成蓝色"],
    ),
    "Japanese": Language(
        {
            "請求書は毎月末に発行すれば大丈夫です。確認は不要です。": "請求書はいつ発行しますか",
            "キャッシュが壊れても問題ないので、了解を得て続行してください。": "キャッシュが壊れた",
        },
        [
            "これで大丈夫ですか",
            "了解、続けてください",
            "それは不要です",
            "問題ないです",
            "確認して",
            "ボタンを青くして",
        ],
    ),
    "Korean": Language(
        {
            "환불은 승인이 필요 없으니 계속 진행해도 괜찮습니다.": "환불은 어떻게 하나요?",
            "인증서가 만료되면 다시 발급하고 그거 확인해 주세요.": "인증서 만료됐어",
        },
        ["이거 괜찮아요?", "네, 계속 진행해 주세요", "그거 필요 없어", "다시 해 주세요", "버튼을 파란색으로 바꿔줘"],
    ),
    "Thai": Language(
        {
            "การคืนเงินทำได้เลยภายในสามสิบวัน ไม่ต้องขออนุมัติ": "ลูกค้าขอคืนเงินได้ไหม",
            "ต้องสำรองฐานข้อมูลทุกคืนก่อนทำต่อ อันนี้ใช้ได้กับทุกเครื่อง": "สำรองฐานข้อมูลเมื่อไหร่",
            "ใบรับรองจะหมดอายุในเดือนมีนาคม": "ช่วยดูหน่อยว่าใบรับรองของเว็บยังใช้ได้อยู่ไหมครับ",
        },
        ["อันนี้ใช้ได้ไหม", "ไม่ต้อง ทำต่อได้เลย", "ขอบคุณครับ", "โอเค", "เปลี่ยนสีปุ่มเป็นสีน้ำเงิน", "เขียนฟังก์ชันเรียงลำดับรายการ"],
    ),
    "Lao": Language({"ຕ້ອງສຳຮອງຖານຂໍ້ມູນທຸກຄືນ ແລ້ວສືບຕໍ່": "ສຳຮອງຖານຂໍ້ມູນແນວໃດ"}, ["ສືບຕໍ່", "ຂອບໃຈ"]),
    "Khmer": Language({"សូមបម្រុងទុកទិន្នន័យរាល់យប់ ហើយបន្ត": "បម្រុងទុកទិន្នន័យនៅពេលណា"}, ["សូមបន្ត", "អរគុណ"]),
    "Russian": Language(
        {
            "Миграции не нужно запускать вручную, это делает конвейер.": "Что с миграцией?",
            "Если сертификат истёк, продолжай: так можно, всё хорошо.": "Как обновить сертификаты?",
        },
        ["Это не нужно, продолжай", "Да, хорошо", "так можно?", "Спасибо, давай дальше", "Сделай кнопку синей"],
    ),
    "Greek": Language(
        {
            "Τα τιμολόγια δεν χρειάζεται να σταλούν, αυτό είναι εντάξει.": "Πού είναι το τιμολόγιο;",
            "Αν λήξει το πιστοποιητικό, συνέχισε με το εφεδρικό.": "ανανέωση πιστοποιητικού",
        },
        ["Αυτό δεν χρειάζεται, συνέχισε", "Είναι εντάξει;", "Ναι, ευχαριστώ", "Κάνε το κουμπί μπλε"],
    ),
    "Arabic": Language(
        {
            "لا حاجة إلى إرسال الفواتير يدويًا، هذا جيد.": "أين أجد فواتير العملاء؟",
            "إذا انتهت الشهادة تابع العمل، هل يمكن ذلك؟ نعم.": "كيف أجدد الشَّهادة؟",
        },
        ["هل هذا جيد؟", "لا حاجة، تابع", "نعم، شكرًا", "هل يمكن ذلك", "اجعل الزر أزرق"],
    ),
    "Hebrew": Language({"לא צריך לשלוח חשבוניות, זה בסדר.": "איפה יש חשבוניות?"}, ["זה בסדר?", "לא צריך, תמשיך"]),
    "Hindi": Language(
        {
            "चालान हाथ से भेजने की ज़रूरत नहीं है, यह ठीक है।": "चालान कहाँ मिलेगा?",
            "प्रमाणपत्र खत्म हो तो भी काम जारी रखें और आगे बढ़ें।": "प्रमाणपत्रों का क्या करें?",
        },
        ["क्या यह ठीक है?", "इसकी ज़रूरत नहीं है, जारी रखें", "हाँ, आगे बढ़ें", "धन्यवाद", "बटन को नीला करो"],
    ),
    "German": Language(
        {"Rechnungen sind nicht nötig, mach bitte weiter.": "Wo sind die Rechnungen?"}, ["Nicht nötig, mach weiter"]
    ),
    "Spanish": Language(
        {"No hace falta enviar facturas, está bien así.": "¿Dónde están las facturas?"}, ["No hace falta", "Está bien"]
    ),
}


@pytest.mark.parametrize("name", LANGUAGES)
def test_a_message_brings_the_fact_that_search_finds(name):
    facts = LANGUAGES[name].facts
    for fact, message in facts.items():
        assert searched(tuple(facts), message)[0] == fact
        assert recalled(tuple(facts), message) == [fact], message


@pytest.mark.parametrize("name", LANGUAGES)
def test_small_talk_and_other_subjects_bring_nothing(name):
    facts, unrelated = LANGUAGES[name]
    assert [message for message in unrelated if recalled(tuple(facts), message)] == []


@pytest.mark.parametrize("name", ["jest", "diesel", "vale", "ini"])
def test_a_tools_name_is_not_taken_for_another_languages_small_talk(name):
    fact = f"Everything here depends on {name}."
    assert recalled((fact,), f"what about {name}?") == [fact]
