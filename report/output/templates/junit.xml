<?xml version="1.0" encoding="UTF-8"?>
<testsuites tests="{{tests}}" failures="{{failures}}" errors="{{errors}}">
  <testsuite name="ldsrace" tests="{{tests}}" failures="{{failures}}" errors="{{errors}}" skipped="{{skipped}}">{{#cases}}
    <testcase classname="ldsrace.{{group}}" name="{{name}}">{{#mark}}
      <{{mark}} message="{{standing}}: {{#expected}}expected {{expected}}, {{/expected}}observed {{observed}}">{{#notes}}{{text}}&#10;{{/notes}}</{{mark}}>{{/mark}}{{#has_findings}}
      <system-out>{{#findings}}{{text}}&#10;{{/findings}}</system-out>{{/has_findings}}
    </testcase>{{/cases}}
  </testsuite>
</testsuites>
