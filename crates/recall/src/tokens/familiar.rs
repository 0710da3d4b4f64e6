//! Tables of the letter pairs and characters that common tokenizers encode in few tokens.

use std::sync::LazyLock;

/// For each letter from `a` to `z`, the letters that commonly follow it in English words.
const FOLLOWERS: [&str; 26] = [
    "bcdfgiklmnprstuvwy",
    "aeilorsu",
    "acehiklortu",
    "adeiorsu",
    "acdefgilmnopqrstvwxy",
    "aefilortu",
    "aehinorsu",
    "aeiortu",
    "abcdefglmnoprstvz",
    "",
    "eis",
    "adefilostuy",
    "abeimopsu",
    "acdefgiklnostuvy",
    "abcdfgiklmnoprstuvw",
    "aehiloprstu",
    "u",
    "acdegiklmnorstuvy",
    "acehikopstuy",
    "acehilorstuy",
    "abcdegilmnprst",
    "aeio",
    "aehinos",
    "pt",
    "eops",
    "e",
];

/// The East Asian characters that are one token in both `cl100k_base` and `o200k_base`, sorted.
const SINGLE_TOKENS: &str = "\
    、。《》「」『』【】〜あいうえおかがきくけこごさざしじすせそただちっつてでとどなにのはばまみ\
    めもやよらりるれろわをんアィイウェエオカキクグコサシジスズセタダチッテデトドナニバパビピフブ\
    プペポマムメャュョラリルレロン・ー一万三上下不与专业东两个中串为主么义之也书了事二于五些交产\
    享京人亿今介从他付代以们件价任份企优会传但位体何余作你使例供価保信修倍值停像元先入全公共关其\
    具内円册再写出击分列则初利别到制前力功加务动動包化北区十午华单南即历原去县参及友反发取变口只\
    可台右号司合同名后向否含听启告员周命和品哈商問器四回因国图土在地场址型城基報場填增声处备复外\
    多大天失头女好如始子字存学安宋完定实审客家容密对导将小少尔就局展山岁州工左已市布常平年并广序\
    库应店度建开异式引张当录形影径待後得微心必志态思性总息您情意感成我或户所手打找技投报拉持指按\
    换据排接推提播支收改放政效数整文料断新方族无日时明易星是時景更最月有服期木未本机权束条来板构\
    析果查标样核格案检模次款止正此步歳段每比民気水求江汽没治法注活流海消清游源火点無然片版物特率\
    环现球理生用由电男画界番登的监目直相省看県真知码确示社票私种科秒称移程稍税稿空立站章端笑符第\
    等签简算管箱米类系素索约级线组经结给络统编网置美老考者而联能自至色节英藏行表装西要見见规视角\
    解言計記話読计认议记论设证评试话询该详语误说请读调象责败账货购费资起超路身车转软载辑输达过运\
    近还这进连述退送选通速造連道邮部都配释里重量金钟钮链销错键长開間関门闭问间队阳陆限院除雅集雷\
    需非面音页项预频题额首验高黑가간값개거게결경고공과구그글기나내는능니다당대도동되된드든들디라\
    래러력로록료류른를름리만메면명목문미버번보복부분비사산상색생서성세션소수스습시식신아야어에여\
    열오와요용우운원위으은을음의이인일임입자작장재적전정제져조주지진째체출치크태터턴트튼하한할함\
    해호화환회！（），－．／０１２３４５６７８９：；＞？＾～";

/// Whether two ASCII letters, of either case, are a common pair.
pub(super) fn is_common_pair(first: char, second: char) -> bool {
    let row = first.to_ascii_lowercase() as usize - 'a' as usize;
    FOLLOWERS[row].contains(second.to_ascii_lowercase())
}

pub(super) fn is_single_token(character: char) -> bool {
    static SORTED: LazyLock<Vec<char>> = LazyLock::new(|| SINGLE_TOKENS.chars().collect());
    SORTED.binary_search(&character).is_ok()
}
