#include "report/sections.h"

static const char text_style[] =
    ":root{--ink:#1d2733;--soft:#566373;--rule:#e1e6ec;--card:#f4f6f9;--main:#2463a8;"
    "--good:#1c6e43;--open:#85590a;--bad:#b3261e}\n"
    "*{box-sizing:border-box}\n"
    "body{margin:0 auto;padding:24px 16px;max-width:1160px;background:#fff;color:var(--ink);"
    "font:14px/1.45 system-ui,sans-serif;overflow-wrap:anywhere}\n"
    "header{display:flex;flex-wrap:wrap;gap:4px 14px;align-items:center}\n"
    "h1{margin:0;font-size:26px}\n"
    "h2{margin:26px 0 10px;padding-top:12px;border-top:1px solid var(--rule);font-size:17px}\n"
    "p{margin:8px 0}\n"
    "#status{padding:2px 11px;border-radius:12px;color:#fff;font-weight:600;font-size:13px}\n"
    ".good{background:var(--good)}.open{background:var(--open)}.bad{background:var(--bad)}\n"
    "#facts{margin:4px 0 16px;padding:0;color:var(--soft)}\n"
    "#facts li{display:inline}#facts li+li:before{content:' · '}\n"
    ".tiles{display:grid;grid-template-columns:repeat(auto-fit,minmax(138px,1fr));gap:8px}\n"
    ".tile{padding:10px 12px;border-radius:6px;background:var(--card)}\n"
    ".tile>*{display:block}.tile b{font-size:20px}\n"
    ".tile b small{display:inline-block;font-size:13px;font-weight:400}\n"
    ".tile>span,.tile>small,.aside,.remark,.unit,.across,footer{color:var(--soft);font-size:12px}\n"
    ".message{padding:7px 12px;border-left:4px solid var(--soft);background:var(--card)}\n"
    ".warning{border-color:#d9981e;background:#fdf6e7}\n"
    ".failure{border-color:var(--bad);background:#fceeed}\n"
    "footer{margin-top:26px;border-top:1px solid var(--rule)}\n"
    "dl{display:grid;grid-template-columns:max-content 1fr;gap:2px 14px}dd{margin:0}\n";

/* A plot's labels lie in the padding around its SVG. */
static const char figure_style[] =
    ".charts{display:grid;grid-template-columns:repeat(auto-fit,minmax(min(340px,100%),1fr));"
    "gap:16px 24px}\n"
    "figure{display:flex;flex-direction:column;margin:0;min-width:0;break-inside:avoid}\n"
    "figcaption{flex:1}.remark{display:block}\n"
    ".stack figure+figure{margin-top:8px}.stack figure+figure .plot{height:136px}\n"
    ".stack .remark{display:inline;margin-left:10px}\n"
    ".plot{height:176px;padding:12px 20px 22px 64px}\n"
    "svg{overflow:visible}.plot>svg{display:block;width:100%;height:100%}\n"
    ".across{padding:0 20px 0 64px;text-align:center}\n"
    "line{stroke:var(--rule);shape-rendering:crispEdges}\n"
    "text{font-size:11px;fill:var(--soft);text-anchor:middle}.y{text-anchor:end}\n"
    "path{vector-effect:non-scaling-stroke;stroke-linejoin:round;stroke-linecap:round}\n"
    ".curve,.dots{fill:none;stroke:var(--main);stroke-width:1.4}.dots{stroke-width:5}\n"
    ".fill{fill:var(--main);opacity:.16}\n"
    ".range{fill:var(--main);stroke:var(--main);stroke-width:.6;opacity:.3}\n"
    ".why{fill:var(--ink)}.segment{fill:transparent}.lost{fill:var(--bad);opacity:.2}\n"
    ".stages{display:grid;grid-template-columns:fit-content(40%) 1fr max-content max-content;"
    "gap:3px 12px;align-items:center;max-width:760px}\n"
    ".stage{display:contents}.stage>:nth-child(n+3){text-align:right}\n"
    ".stage i{display:block;height:12px;background:var(--main);print-color-adjust:exact}\n"
    ".waiting i{background:#9aa6b4}\n"
    "table{width:100%;border-collapse:collapse;font-size:13px}\n"
    "th,td{padding:4px 6px;border-bottom:1px solid var(--rule);text-align:right;"
    "overflow-wrap:normal}\n"
    "th{color:var(--soft);font-weight:400;font-size:12px;vertical-align:bottom}\n"
    ".words{text-align:left;padding-left:14px}td.words{overflow-wrap:anywhere}\n"
    ".cut{background:#fceeed}.scroll{overflow-x:auto}\n"
    "@media(max-width:1000px){.wide{display:none}}\n"
    "@media(max-width:640px){.middle{display:none}th,td{padding:4px 3px}table{font-size:12px}"
    "th{font-size:11px}.words{padding-left:8px}}\n";

void section_style(FILE *out)
{
    fprintf(out, "<style>\n%s%s</style>\n", text_style, figure_style);
}
