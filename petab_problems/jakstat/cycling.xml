<?xml version="1.0" encoding="UTF-8"?>
<sbml xmlns="http://www.sbml.org/sbml/level3/version2/core" level="3" version="2">
  <model id="jakstat_cycling" timeUnits="time_unit">
    <listOfUnitDefinitions>
      <unitDefinition id="time_unit">
        <listOfUnits>
          <unit kind="second" exponent="1" scale="0" multiplier="60"/>
        </listOfUnits>
      </unitDefinition>
    </listOfUnitDefinitions>
    <listOfCompartments>
      <compartment id="cell" spatialDimensions="3" size="1" constant="true"/>
    </listOfCompartments>
    <listOfSpecies>
      <species id="STAT5" name="cytoplasmic STAT5" compartment="cell" initialConcentration="2.04173794466953" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="pSTAT5" name="phosphorylated STAT5" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="dimer" name="cytoplasmic dimer" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
      <species id="nuclear_dimer" name="nuclear dimer" compartment="cell" initialConcentration="0" hasOnlySubstanceUnits="false" boundaryCondition="false" constant="false"/>
    </listOfSpecies>
    <listOfParameters>
      <parameter id="k_phosphorylation" value="2.041738" constant="true"/>
      <parameter id="k_dimerisation" value="0.1" constant="true"/>
      <parameter id="k_import" value="0.323594" constant="true"/>
      <parameter id="k_export" value="2.630268" constant="true"/>
      <parameter id="pEpoR" constant="false"/>
    </listOfParameters>
    <listOfRules>
      <assignmentRule variable="pEpoR">
        <math xmlns="http://www.w3.org/1998/Math/MathML">
          <apply>
            <plus/>
            <cn> 0.01713 </cn>
            <apply>
              <times/>
              <cn> 0.12787 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 0 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.0992 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 2 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.5217 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 4 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.2341 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 6 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.1395 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 8 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.0776 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 10 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.2124 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 12 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.0512 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 14 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.2907 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 16 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.0078 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 18 </cn>
                    </apply>
                    <cn type="integer"> 2 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.0272 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 20 </cn>
                    </apply>
                    <cn type="integer"> 5 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.26098 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 25 </cn>
                    </apply>
                    <cn type="integer"> 5 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.02558 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 30 </cn>
                    </apply>
                    <cn type="integer"> 10 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <apply>
                <minus/>
                <cn> 0.01341 </cn>
              </apply>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 40 </cn>
                    </apply>
                    <cn type="integer"> 10 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
            <apply>
              <times/>
              <cn> 0.0308 </cn>
              <apply>
                <min/>
                <apply>
                  <max/>
                  <apply>
                    <divide/>
                    <apply>
                      <minus/>
                      <csymbol encoding="text" definitionURL="http://www.sbml.org/sbml/symbols/time"> time </csymbol>
                      <cn type="integer"> 50 </cn>
                    </apply>
                    <cn type="integer"> 10 </cn>
                  </apply>
                  <cn type="integer"> 0 </cn>
                </apply>
                <cn type="integer"> 1 </cn>
              </apply>
            </apply>
          </apply>
        </math>
      </assignmentRule>
    </listOfRules>
    <listOfReactions>
      <reaction id="phosphorylation" reversible="false">
        <listOfReactants>
          <speciesReference species="STAT5" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="pSTAT5" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_phosphorylation </ci>
              <ci> pEpoR </ci>
              <ci> STAT5 </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="dimerisation" reversible="false">
        <listOfReactants>
          <speciesReference species="pSTAT5" stoichiometry="2" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="dimer" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <divide/>
              <apply>
                <times/>
                <ci> k_dimerisation </ci>
                <apply>
                  <power/>
                  <ci> pSTAT5 </ci>
                  <cn type="integer"> 2 </cn>
                </apply>
              </apply>
              <cn type="integer"> 2 </cn>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="nuclear_import" reversible="false">
        <listOfReactants>
          <speciesReference species="dimer" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="nuclear_dimer" stoichiometry="1" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_import </ci>
              <ci> dimer </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
      <reaction id="nuclear_export" reversible="false">
        <listOfReactants>
          <speciesReference species="nuclear_dimer" stoichiometry="1" constant="true"/>
        </listOfReactants>
        <listOfProducts>
          <speciesReference species="STAT5" stoichiometry="2" constant="true"/>
        </listOfProducts>
        <kineticLaw>
          <math xmlns="http://www.w3.org/1998/Math/MathML">
            <apply>
              <times/>
              <ci> k_export </ci>
              <ci> nuclear_dimer </ci>
            </apply>
          </math>
        </kineticLaw>
      </reaction>
    </listOfReactions>
  </model>
</sbml>
