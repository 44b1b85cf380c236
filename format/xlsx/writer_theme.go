package xlsx

const themePath = "theme/theme1.xml"

// themeXML gives the colours of a table's style and of charts that people add.
// A theme is optional, but some mail filters refuse a workbook without one.
// The schema asks for three of each kind of format.
const themeXML = xmlDeclaration +
	`<a:theme xmlns:a="http://schemas.openxmlformats.org/drawingml/2006/main" name="Plain"><a:themeElements>` +
	`<a:clrScheme name="Plain">` +
	`<a:dk1><a:sysClr val="windowText" lastClr="000000"/></a:dk1><a:lt1><a:sysClr val="window" lastClr="FFFFFF"/></a:lt1>` +
	`<a:dk2><a:srgbClr val="2B3A4A"/></a:dk2><a:lt2><a:srgbClr val="ECEEF0"/></a:lt2>` +
	`<a:accent1><a:srgbClr val="2F6690"/></a:accent1><a:accent2><a:srgbClr val="D9822B"/></a:accent2>` +
	`<a:accent3><a:srgbClr val="3F8F5F"/></a:accent3><a:accent4><a:srgbClr val="9B2D45"/></a:accent4>` +
	`<a:accent5><a:srgbClr val="6F5AA0"/></a:accent5><a:accent6><a:srgbClr val="7F8C8D"/></a:accent6>` +
	`<a:hlink><a:srgbClr val="1A5FB4"/></a:hlink><a:folHlink><a:srgbClr val="6F5AA0"/></a:folHlink>` +
	`</a:clrScheme>` +
	`<a:fontScheme name="Plain"><a:majorFont>` + themeFont + `</a:majorFont><a:minorFont>` + themeFont + `</a:minorFont></a:fontScheme>` +
	`<a:fmtScheme name="Plain">` +
	`<a:fillStyleLst>` + themeFill + themeFill + themeFill + `</a:fillStyleLst>` +
	`<a:lnStyleLst>` + themeLine + themeLine + themeLine + `</a:lnStyleLst>` +
	`<a:effectStyleLst>` + themeEffect + themeEffect + themeEffect + `</a:effectStyleLst>` +
	`<a:bgFillStyleLst>` + themeFill + themeFill + themeFill + `</a:bgFillStyleLst>` +
	`</a:fmtScheme></a:themeElements></a:theme>`

const (
	themeFont   = `<a:latin typeface="Calibri"/><a:ea typeface=""/><a:cs typeface=""/>`
	themeFill   = `<a:solidFill><a:schemeClr val="phClr"/></a:solidFill>`
	themeLine   = `<a:ln w="12700">` + themeFill + `</a:ln>`
	themeEffect = `<a:effectStyle><a:effectLst/></a:effectStyle>`
)
