package shipped

// JavaOptions is the variable from which every Java runtime takes options. The
// runner adds its proxy to those that the variable already has.
const JavaOptions = "JAVA_TOOL_OPTIONS"
