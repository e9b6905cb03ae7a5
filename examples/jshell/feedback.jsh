// A feedback mode that does not cut values; "normal" would cut every table to 80 characters.
// It is written out, because JShell defines its own modes only after it has run this file.
/set mode berth -command
/set prompt berth "\njshell> " "   ...> "
/set format berth pre "|  "
/set format berth post "%n"
/set format berth errorpre "|  "
/set format berth errorpost "%n"
/set format berth errorline "{post}{pre}    {err}"
/set format berth action "created" added
/set format berth action "changed" modified,replaced
/set format berth action "dropped" dropped
/set format berth action "cannot use" used
/set format berth lack ""
/set format berth lack ", which needs{unresolved}" defined,notdefined-unresolved1,unresolved2
/set format berth lack ", which has errors:{errors}" defined,notdefined-error1,error2
/set format berth display "{pre}{action} {name}{lack}{post}" added,modified,replaced,dropped-primary used
/set format berth display "" import,statement
/set format berth display "{name} ==> {value}{post}" vardecl,varinit,expression,varvalue,assignment-added,modified,replaced-ok-primary
